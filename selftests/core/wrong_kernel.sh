#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A kernel whose BTF disagrees with the module, or that denies it a hook.
# shellcheck shell=dash
. ../lib/footprint.sh

btf=/sys/kernel/btf/vmlinux
work=$(mktemp -d)

# with_btf FILE COMMAND...
with_btf()
{
	mount -o bind "$1" $btf || ktap_fail "$1 can stand in for the BTF"
	shift
	"$@"
	umount $btf
}

# check_edit FEATURE EDIT NAME [MEMBER]: see btf_edit.c.  The reason must name
# what was edited.
check_edit()
{
	local feature="$1"

	shift
	cp "$work/stock" "$work/edited"
	if ./btf_edit "$work/edited" "$@"; then
		with_btf "$work/edited" check_refusal "$*" "$feature" \
			"BTF.* $2${3:+\\.$3}"
	else
		ktap_fail "$*: the BTF can be edited"
	fi
}

# check_truncated FEATURE BYTES
check_truncated()
{
	cp "$work/stock" "$work/short"
	truncate -s "$2" "$work/short"
	with_btf "$work/short" check_refusal "BTF cut to $2 bytes" "$1" BTF
}

check_no_btf()
{
	mount -t tmpfs none "${btf%/*}"
	check_refusal "no BTF" "$1" BTF
	umount "${btf%/*}"
}

# check_no_ftrace FEATURE FUNCTION
check_no_ftrace()
{
	# The newest kernels refuse.
	if ! sysctl -qw kernel.ftrace_enabled=0; then
		check_accepted "ftrace stays on" "$1"
		return
	fi
	check_refusal "ftrace off" "$1" "$2"
	sysctl -qw kernel.ftrace_enabled=1
}

# check_accepted CASE FEATURE
check_accepted()
{
	module_load_only "$2"
	ktap_equal "$1: $2 is active" active "$(feature_status "$2")"
	module_unload
}

# With KVM there, a feature that wrongly went ahead would arm its hooks.
ktap_check "kvm_intel is loaded" modprobe kvm_intel
remember_footprint
cat $btf >"$work/stock"

check_edit pebs_guest move event_constraint weight
check_edit pebs_guest move cpu_hw_events event_list
check_edit pebs_guest move kvm_pmu pebs_enable
check_edit pebs_guest retype perf_assign_events
check_edit pebs_guest retype perf_guest_get_msrs
check_edit pebs_guest rename perf_assign_events
check_edit pebs_guest rename intel_pmu_pebs_add
check_edit intel_pt rename intel_pt_interrupt
check_truncated pebs_guest $(($(stat -c %s "$work/stock") / 2))
check_truncated pebs_guest 0
check_no_btf pebs_guest
check_no_btf intel_pt
check_no_ftrace pebs_guest 'perf_assign_events|intel_pmu_pebs_add'
with_btf "$work/stock" check_accepted "a true copy of the BTF" pebs_guest

rm -r "$work"
ktap_finish
