#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# other_cpu.sh REGEX: on this CPU the parameter changes nothing, and the status matches.
# shellcheck shell=dash
. ../lib/footprint.sh

module_load intel_pt=0 freeze_smi=0
without=$(kernel_footprint | sed 's/ *tramp:.*//')
module_unload

ktap_check "insmod succeeds" module_load intel_pt=0 freeze_smi=0 pinned_guest_pebs=1 ||
	ktap_finish
ktap_match "the status" "$1" "$(feature_status pebs_guest)"
ktap_check "there is nothing to allow" test ! -e "$PMUEXT_SYSFS/pebs_guest/pinned"
ktap_equal "the hooks are the same" "$without" "$(kernel_footprint | sed 's/ *tramp:.*//')"
ktap_check "rmmod succeeds" module_unload
ktap_finish
