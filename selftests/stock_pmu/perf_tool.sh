#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Stock perf and the in-tree driver agree with what the model executed.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/lib/perf.sh
. ../lib/perf.sh

machine present || ktap_skip_all "needs the emulated machine"
cd "$(mktemp -d)" || exit
workload="taskset -c 0 $OLDPWD/workload"

printed()
{
	awk -v name="$1" '$1 == name { print $2 }' printed
}

# perf also counts the start and the end of the process: a few thousand.
agrees()
{
	local counted truth

	counted=$(awk -F, -v name="$1:u" '$3 == name { print $1 }' counts)
	truth=$(printed "user.$2")
	echo "perf counted $counted, and the model $truth"
	[ "$counted" -ge "$truth" ] && [ "$counted" -le $((truth + truth / 100)) ]
}

# shellcheck disable=SC2086
perf stat -x, -o counts -e instructions:u,cycles:u,ref-cycles:u,branches:u \
	$workload 1000000 >printed
for event in instructions cycles ref-cycles branches; do
	ktap_check "perf stat: $event within 1% of the model" \
		agrees $event "$(echo $event | tr - _)"
done

# shellcheck disable=SC2086
without_kallsyms perf record -q -B -N --no-bpf-event -e r81d0:upp -c 10000 \
	$workload 1000000 >printed
perf script -F ip >samples
ktap_equal "precise perf record: 100 samples on the loop's only load" \
	100 "$(grep -cw "$(printed load)" samples)"
ktap_check "and at most one for the rest of the process" \
	test "$(wc -l <samples)" -le 101

ktap_finish
