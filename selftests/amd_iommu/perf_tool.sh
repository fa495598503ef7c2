#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# perf_tool.sh CASE...: stock perf uses the PMUs by their names.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/amd_iommu/common.sh
. ./common.sh

machine present || ktap_skip_all "needs the emulated machine"
OURS=amdvi_0/vi_mem_trans_total/
BUILT_IN=amd_iommu_0/mem_trans_total/
iommus=$(machine get iommu.count)

# stat_once EVENTS SCRIPT
stat_once()
{
	perf stat -a -x ';' -o "$report" -e "$1" sh -c "$2"
}

# The third and fourth together wrap the counter.
test_intervals()
{
	local sent="1000 1000 200000000000000 200000000000000 1000" truth

	machine set iommu.select 0
	truth=$(machine get iommu.events)
	# shellcheck disable=SC2086
	stat_intervals $OURS,$BUILT_IN $sent
	truth=$(($(machine get iommu.events) - truth))

	ktap_diag "amdvi_0:     $(counts "$OURS")"
	ktap_diag "amd_iommu_0: $(counts "$BUILT_IN")"
	ktap_equal "each interval of perf stat -I is exact, across a wrap" "$sent 0" \
		"$(counts "$OURS")"
	ktap_equal "and they add up to the model's count" "$truth" "$(sum "$(counts "$OURS")")"
	[ "$mode" = shared ] ||
		ktap_equal "so it is for amd_iommu_0" "$sent 0" "$(counts "$BUILT_IN")"
}

# IOMMU N gets 2^N transactions, so that a sum tells which were counted.
# shellcheck disable=SC2016
SEND_TO_EACH='for n in $(seq 0 $(($(machine get iommu.count) - 1))); do
	machine set iommu.select $n; machine set dma.count $((1 << n)); done'

# One at a time, since an IOMMU may have a single counter.
test_sums()
{
	local event

	for event in amdvi/vi_mem_trans_total/ vi_mem_trans_total \
		     amd_iommu/mem_trans_total/ mem_trans_total; do
		stat_once "$event" "$SEND_TO_EACH"
		ktap_equal "$event counts each of $iommus IOMMUs once" $(((1 << iommus) - 1)) \
			"$(sum "$(cut -s -d ';' -f 1 "$report" | xargs)")"
	done
}

test_terms()
{
	local event=amdvi_0/vi_mem_trans_total

	# shellcheck disable=SC2016
	stat_once "{$event,devid=0x80,name=one/,$event,devid=0,devid_mask=0xffff,name=zero/}" \
		'machine set iommu.select 0
		for device in 129 128 0; do
			machine set dma.device $device; machine set dma.count $((device + 1000))
		done'
	ktap_equal "a group filters by devid=0x80, and by ID 0 with its mask" "1128 1000" \
		"$(counts one) $(counts zero)"
}

test_dead()
{
	machine set iommu.select 0
	machine set iommu.dead 1
	stat_once "$OURS" 'machine set dma.count 1000'
	machine set iommu.dead 0
	ktap_equal "a dead counter is not a 0" "<not counted>" "$(counts "$OURS")"
}

test_list()
{
	ktap_equal "perf list amdvi has all the events" 24 \
		"$(perf list amdvi | grep -o 'vi_[a-z][a-z0-9_]*/' | sort -u | wc -l)"
}

ktap_check "insmod succeeds" module_load_only amd_iommu || ktap_finish
mode=$(cat /sys/bus/event_source/devices/amdvi_0/mode)
for name; do
	"test_$name"
done
ktap_check "rmmod succeeds" module_unload
ktap_finish
