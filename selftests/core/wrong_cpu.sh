#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# wrong_cpu.sh FEATURE=REGEX...: this CPU cannot run these features, for these
# reasons, which the command knows before the module is loaded.
# shellcheck shell=dash
. ../lib/footprint.sh

remember_footprint
for expected; do
	feature=${expected%%=*}
	reason=${expected#*=}
	ktap_match "$feature: the command predicts the reason" \
		"^$feature: unsupported: .*($reason)" "$(pmuext status)"
	check_refusal "$feature" "$feature" "$reason"
done

ktap_check "insmod succeeds with the defaults" module_load
ktap_check "rmmod succeeds" module_unload
check_no_footprint "no hook or PMU is left"
ktap_finish
