# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The half of these tests that runs outside the machine.  Set $driver, as for
# "use" in inside.sh, and source this; it moves to a scratch directory.
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh
# shellcheck source=selftests/pt_judge/judge.sh
. ../pt_judge/judge.sh

WORKLOAD=$BUILD/selftests/pt_decode/workload
# shellcheck disable=SC2034
PYTHON_ENV=PYTHONPATH=/pmuext/in
run_options=()

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# in_machine SCRIPT: run it after inside.sh, and bring its files here.
in_machine()
{
	local profile=${profile:-icelake}

	[ "${driver:?}" != direct ] || profile=direct
	"$TOP/selftests/machine/run" -n -p "$profile" -t 3000 -d pt_decode -o . \
		"${run_options[@]}" -- sh -ec ". ./inside.sh; use $driver; $1"
}

# The least that the Python in gdb and perf needs, given $PYTHON_ENV in their
# environment.
with_python()
{
	run_options+=(-i /usr/lib/python3.11/encodings -i /usr/lib/python3.11/__future__.py)
}

# address_of SYMBOL, in the workload
address_of()
{
	nm "$WORKLOAD" | awk -v name="$1" '$3 == name { print $1 }' | sed 's/^0*//' | grep .
}

# range_of FUNCTION, in the workload
range_of()
{
	local start size

	read -r start size _ < <(nm -S "$WORKLOAD" | grep " $1\$") &&
		printf '%x-%x\n' $((0x$start)) $((0x$start + 0x$size))
}

# made_by DRIVER NUMBER: from the facts that "observed" left.
made_by()
{
	local starts

	read -r _ starts <"facts.$2" || return
	echo "the built-in driver started an event $starts times"
	if [ "$1" = stock ]; then
		((starts > 0))
	else
		((starts == 0))
	fi
}

# perf_branches CPU: from the file "perf", which perf_decode wrote.
perf_branches()
{
	awk -v cpu="$1" '$1 == cpu { print $3, $4 }' perf
}
