#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The built-in PMU and ours watch the same steady traffic, in one perf stat -I.
. ./common.sh

BUILT_IN=amd_iommu_0/mem_trans_total/
OURS=amdvi_0/vi_mem_trans_total/
SENT="1000 1000 1000 1000 1000"

row()
{
	local name="$1"

	shift
	printf '%-10s' "$name"
	printf '%7s' "$@"
	printf '%10s\n' "$(sum "$@")"
}

module_load_only amd_iommu || exit
# shellcheck disable=SC2086
stat_intervals $BUILT_IN,$OURS $SENT || exit

echo "An AMD IOMMU handles 1000 transactions an interval, then none (Linux $(uname -r), emulated)"
echo
echo "\$ perf stat -a -I 500 -e $BUILT_IN,$OURS"
printf '%-10s%7s%7s%7s%7s%7s%7s%10s\n' interval 1 2 3 4 5 6 total
# shellcheck disable=SC2046,SC2086
{
	row truth $SENT 0
	row built-in $(counts $BUILT_IN)
	row pmuext $(counts $OURS)
}

[ "$(counts $OURS)" = "$SENT 0" ] || { echo "WRONG: pmuext is not exact"; exit 1; }
