#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A livepatch has a function that pmuext would wrap.
# shellcheck shell=dash
. ../lib/footprint.sh

patch()
{
	insmod /pmuext/in/clash.ko function="$1"
}

unpatch()
{
	until [ "$(cat /sys/kernel/livepatch/clash/transition)" = 0 ]; do
		sleep 1
	done
	echo 0 >/sys/kernel/livepatch/clash/enabled
	until rmmod clash 2>/dev/null; do
		sleep 1
	done
}

rmmod kvm_intel kvm
module_load intel_pt=0 freeze_smi=0 pinned_guest_pebs=1
modprobe kvm_intel

ktap_check "a livepatch takes perf_guest_get_msrs" patch perf_guest_get_msrs
remember_footprint
ktap_match "allow fails, and names the function and the cause" \
	'perf_guest_get_msrs: a livepatch' "$(pmuext pinned allow $$ 2>&1)"
ktap_match "so does the status" '^unsupported: .*perf_guest_get_msrs: a livepatch' \
	"$(feature_status pebs_guest)"
ktap_equal "nobody is allowed" "" "$(cat $PMUEXT_SYSFS/pebs_guest/pinned/processes)"
check_no_footprint "no hook on KVM is left"

unpatch
ktap_check "without the livepatch, allow succeeds" pmuext pinned allow $$
ktap_equal "and the status is active again" active "$(feature_status pebs_guest)"
ktap_check "rmmod succeeds" module_unload
ktap_finish
