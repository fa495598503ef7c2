#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# no_kvm.sh [then_no_pmu]: a machine that has never loaded KVM.  The argument
# goes on to load it with enable_pmu=0, which is slow.
# shellcheck shell=dash
. ../lib/footprint.sh

remember_footprint
ktap_match "the command asks for kvm_intel" 'modprobe kvm_intel' "$(pmuext status)"
ktap_check "insmod succeeds" module_load || ktap_finish
for feature in $(module_features); do
	ktap_equal "$feature does not need KVM" "$(expected_status "$feature")" \
		"$(feature_status "$feature")"
done
ktap_check "neither the command nor the module loaded KVM" \
	test ! -e /sys/module/kvm
ktap_check "rmmod succeeds" module_unload
check_no_footprint "no hook or PMU is left"

if [ "${1:-}" = then_no_pmu ]; then
	ktap_check "kvm loads without a PMU" modprobe kvm enable_pmu=0
	ktap_check "kvm_intel loads" modprobe kvm_intel
	ktap_match "the command sees what guests lack" \
		'^KVM: .*guest PMU off, offers no PEBS$' "$(pmuext status)"
fi
ktap_finish
