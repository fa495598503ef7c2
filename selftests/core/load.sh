#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Loading and unloading, on a machine that can run every feature that it has
# the hardware for.
# shellcheck shell=dash
. ../lib/footprint.sh

check_status_file()
{
	local file="$PMUEXT_SYSFS/$1/status"

	ktap_equal "$1: the status is exactly one line" "$2." \
		"$(tr '\n' . <"$file")"
	ktap_equal "$1: all may read it, and none write" 444 \
		"$(stat -c %a "$file")"
}

check_gone()
{
	check_no_footprint "$1: no hook or PMU is left"
	ktap_check "$1: sysfs is clean" test ! -e "$PMUEXT_SYSFS"
}

cycle()
{
	local feature

	for _ in $(seq "$1"); do
		module_load || return
		for feature in $(module_features); do
			feature_status "$feature" | grep -xF "$(expected_status "$feature")" || return
		done
		module_unload || return
	done
}

test_loading()
{
	local feature footprint

	ktap_check "insmod succeeds" module_load || ktap_finish
	ktap_equal "the tests know every feature" "$(module_features | sort)" \
		"$(printf '%s\n' "$PMUEXT_SYSFS"/*/status | cut -d/ -f5 | sort)"
	for feature in $(module_features); do
		check_status_file "$feature" "$(expected_status "$feature")"
	done

	# The refusal tests would prove nothing if a footprint did not show.
	footprint=$(kernel_footprint)
	ktap_match "its hooks show" '^ftrace perf_assign_events ' "$footprint"
	ktap_match "its PMU shows" '^pmu .*/pebs_guest$' "$footprint"
	ktap_match "and its trace PMU" '^pmu .*/pmuext_pt$' "$footprint"
	ktap_match "and its SMI PMU" '^pmu .*/smm$' "$footprint"

	ktap_check "rmmod succeeds" module_unload
	ktap_check "it loads and unloads $1 more times" cycle "$1"
	check_gone "after rmmod"
}

test_parameters()
{
	local feature

	ktap_check "insmod succeeds with every feature off" module_load_only none
	for feature in $(module_features); do
		check_status_file "$feature" "off: disabled by $feature=0"
		ktap_equal "$feature: the parameter is read-only" 444 \
			"$(stat -c %a "/sys/module/pmuext/parameters/$feature")"
	done
	check_no_footprint "features that are off have no hook or PMU"
	ktap_check "rmmod succeeds" module_unload

	ktap_match "a parameter that is no boolean is refused" \
		'[Ii]nvalid' "$(module_load pebs_guest=maybe 2>&1)"
	check_gone "after a bad parameter"
}

ktap_check "kvm_intel is loaded" modprobe kvm_intel
remember_footprint
test_loading "${1:-2}"
test_parameters
ktap_finish
