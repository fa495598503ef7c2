# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Playing scenes inside the machine.  The first argument is where they are saved.

. ../lib/module.sh

out=$1

# capture NAME COMMAND...
capture()
{
	local file="$out/$1" status=0

	shift
	"$@" >"$file.out" 2>"$file.err" || status=$?
	echo $status >"$file.status"
}

advice()
{
	capture "$1" pmuext status --json
}
