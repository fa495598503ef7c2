# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# shellcheck source=selftests/lib/module.sh
. ../lib/module.sh

report=$(mktemp)

# stat_intervals EVENTS COUNT...: perf stat -I, with one COUNT in each interval.
stat_intervals()
{
	local events="$1" interval_ms=500

	shift
	# Several programs have to start in each, which is slow on a kernel that checks its locks.
	[ ! -e /proc/lockdep ] || interval_ms=2000
	perf stat -a -I $interval_ms -x ';' -o "$report" -e "$events" ./paced.sh "$report" "$@"
}

# counts EVENT: what the last perf stat reported, on one line.
counts()
{
	awk -F ';' -v event="$1" '
		$3 == event { print $1 }
		$4 == event { print $2 }' "$report" | xargs
}

sum()
{
	echo $(($(echo "$*" | tr ' ' +)))
}
