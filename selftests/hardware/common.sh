# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Running the installed hardware check inside the machine, and reading its report.
# These tests know the model; what they test does not.
. ../lib/ktap.sh
. ../lib/module.sh

CHECK=$PWD/root/usr/sbin/pmuext-test-hardware
INSTALLED_TESTS=$PWD/root/usr/libexec/pmuext/selftests
REPORT=/run/report
TERMINAL=/run/terminal

# start_check ARGUMENT...: in the background and on CPU 0, as $pid.
start_check()
{
	rm -f $REPORT
	"$CHECK" --module "$PMUEXT_KO" --cpu 0 -o $REPORT "$@" >$TERMINAL 2>&1 &
	pid=$!
}

# Sets $status.
finish_check()
{
	wait "$pid" 2>/dev/null
	status=$?
}

run_check()
{
	start_check "$@"
	finish_check
}

# await COMMAND...: until it succeeds, for up to 20 seconds.
await()
{
	local tries=0

	until "$@"; do
		[ $((tries += 1)) -le 200 ] || return
		usleep 100000
	done
}

# has_begun TEST
has_begun()
{
	grep -qs "^# running $1\$" $REPORT
}

# results pass|fail|skip: the tests that the report gives that result, on one line.
results()
{
	awk -v wanted="$1" '
		/^not ok /	{ result = "fail"; name = $4 }
		/^ok /		{ result = / # SKIP ./ ? "skip" : "pass"; name = $3 }
		/^(not )?ok / && result == wanted { printf "%s%s", n++ ? " " : "", name }' $REPORT
}

# check_failures DESCRIPTION TEST...: just these have failed, and the status agrees.
check_failures()
{
	local description="$1"

	shift
	ktap_equal "$description" "$(($# > 0)): $*" "$status: $(results fail)" ||
		ktap_diag "$(cat $TERMINAL)"
}

# check_skip TEST REGEX: for that reason.
check_skip()
{
	ktap_match "$1 is skipped: $2" "^ok [0-9]+ $1 # SKIP .*$2" "$(grep "ok [0-9]* $1" $REPORT)"
}

# SMIs of 0.1 ms, every 3.5 ms.
start_smis()
{
	local period=700001

	# Some windows must have none, and a kernel that checks its locks is slow to read each.
	[ ! -e /proc/lockdep ] || period=3000001
	machine set smi.cycles 60000
	machine set smi.period $period
	machine set smi.left 1000000
}

# start_dma DEVID: through IOMMU 0.
start_dma()
{
	machine set dma.device "$1"
	machine set dma.period 2000
}

# replace_selftest TEST SCRIPT: in this job's copy of the package.
replace_selftest()
{
	rm "$INSTALLED_TESTS/$1"
	printf '#!/bin/sh\n%s\n' "$2" >"$INSTALLED_TESTS/$1"
	chmod +x "$INSTALLED_TESTS/$1"
}

# play SCENE...: each is a function, scene_SCENE.
play()
{
	local scene

	for scene; do
		if type "scene_$scene" >/dev/null; then
			"scene_$scene"
		else
			ktap_fail "there is a scene called $scene"
		fi
	done
	ktap_finish
}
