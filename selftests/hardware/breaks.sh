#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# breaks.sh SCENE...: when the model breaks an assumption, its check fails.
# shellcheck shell=dash disable=SC2016
. ./common.sh

# meddle SCRIPT TEST...: CPU 1 repeats the script for as long as the tests run.
meddle()
{
	local meddler

	taskset 2 sh -c "while :; do $1; done" &
	meddler=$!
	shift
	run_check "$@"
	kill "$meddler"
	wait "$meddler" 2>/dev/null
}

scene_late_pmi()
{
	machine set pmi.skid 30000
	run_check pt-pmi-skid pt-pmi-prompt
	check_failures "a PMI that is 0.3 ms late is too late for lossless" pt-pmi-skid
	machine set pmi.skid 0
}

scene_trace_error()
{
	meddle 'machine set pt.error 1' pt-ctl-stable
	check_failures "a config that was accepted does not trace" pt-ctl-stable
}

# The bit goes after the check has seen it.
scene_thaw()
{
	local check

	for check in smi-freeze smi-firmware; do
		start_check "$check"
		await has_begun "$check" && usleep 300000
		machine set pmu.debugctl 0 0
		start_smis
		finish_check
		check_failures "counters run on in SMM" "$check"
		machine set smi.left 0
		echo 1 >"$PMUEXT_SYSFS/freeze_smi/freeze_on_smi"
	done
}

scene_smi_count()
{
	start_smis
	meddle 'machine set smi.register 0 0' smi-count
	check_failures "SMI_COUNT goes back" smi-count
	machine set smi.left 0
}

scene_smi_twice()
{
	machine set smi.cycles 6000
	meddle 'machine set smi.left 2 0' smi-amd-event
	check_failures "each SMI counts twice" smi-amd-event
}

scene_dead()
{
	start_dma 0x80
	machine set iommu.dead 1
	run_check iommu-read iommu-seed iommu-mask iommu-any-filter
	check_failures "counters ignore writes" iommu-read iommu-seed iommu-mask iommu-any-filter
	machine set iommu.dead 0
}

scene_stranger()
{
	start_dma 0x4242
	run_check iommu-requester
	check_failures "traffic has an ID that IVRS does not give" iommu-requester
	ktap_match "the report has that ID" 'requester ID 0x4242$' "$(cat "$REPORT")"
}

scene_locks()
{
	meddle 'for banks in 2 0; do machine set iommu.lock.device $banks; usleep 50000; done' \
		iommu-locks
	check_failures "a bank is locked while an event is open" iommu-locks
	machine set iommu.lock.device 0
}

scene_flood()
{
	meddle 'machine set dma.count 0x80000000; usleep 100000' iommu-rate
	check_failures "2^31 transactions come at once" iommu-rate
}

scene_lost_pmi()
{
	machine set pmi.skid 4000000000
	run_check pt-pmi-prompt pebs-full
	check_failures "no PMI comes" pebs-full pt-pmi-prompt
}

# The kernel complains, so outside.sh plays this.
scene_bad_counter()
{
	machine set pmu.general_counters 4
	run_check smi-clocks kernel-lsm
	check_failures "a write to the PMU faults" smi-clocks
	ktap_match "the report says so" 'the kernel logged an unchecked MSR access \(0x[0-9a-f]+\) in [a-z]' \
		"$(grep '^#  ' "$REPORT")"
	check_skip kernel-lsm 'kernel complained'
}

module_load
play "$@"
