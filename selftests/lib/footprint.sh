# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# For tests inside the machine: what the module leaves in the kernel, and how it declines.

. ../lib/ktap.sh
. ../lib/module.sh

# Call once the kernel is as the module will find it.
remember_footprint()
{
	stock_footprint=$(kernel_footprint) && return
	ktap_fail "the kernel's hooks can be listed"
	ktap_finish
}

# expected_status FEATURE: the Intel machines have no AMD IOMMU.
expected_status()
{
	if [ "$1" = amd_iommu ] && [ ! -e /sys/firmware/acpi/tables/IVRS ]; then
		echo "unsupported: no AMD IOMMU: ACPI has no IVRS table"
	else
		echo active
	fi
}

# check_no_footprint DESCRIPTION
check_no_footprint()
{
	ktap_equal "$1" "$stock_footprint" "$(kernel_footprint)"
}

# check_refusal CASE FEATURE REGEX: the feature declines for a reason that
# matches, and touches nothing.  The command passes the reason on, with advice.
check_refusal()
{
	local status report

	ktap_check "$1: insmod succeeds" module_load_only "$2" || return
	status=$(feature_status "$2")
	ktap_diag "$2: $status"
	ktap_match "$1: the status gives the reason" \
		"^unsupported: .*($3)" "$status"
	check_no_footprint "$1: no hook and no PMU"

	report=$(pmuext status | sed -n "/^$2: /,/^\$/p")
	ktap_equal "$1: the command gives the same reason" \
		"$2: $status" "$(echo "$report" | head -n1)"
	ktap_match "$1: the command gives advice" '^  - ' "$report"
	ktap_check "$1: rmmod succeeds" module_unload
}
