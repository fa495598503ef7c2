# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Loading the module under test, which $PMUEXT_KO names, and reading its state.

PMUEXT_SYSFS=/sys/kernel/pmuext

# module_load [PARAMETER=VALUE]...
module_load()
{
	insmod "${PMUEXT_KO:?names the module under test}" "$@"
}

module_unload()
{
	rmmod pmuext
}

module_loaded()
{
	[ -d /sys/module/pmuext ]
}

# feature_status FEATURE: "active", "off: REASON" or "unsupported: REASON".
feature_status()
{
	cat "$PMUEXT_SYSFS/$1/status"
}

# Each feature has a parameter of the same name.
module_features()
{
	printf '%s\n' pebs_guest intel_pt freeze_smi amd_iommu
}

# module_load_only FEATURE: with all others off.  "none" leaves none on.
module_load_only()
{
	local wanted="$1" feature

	set --
	for feature in $(module_features); do
		[ "$feature" = "$wanted" ] || set -- "$@" "$feature=0"
	done
	module_load "$@"
}

# The kernel's hooks and PMUs, one a line, to compare before and after.
kernel_footprint()
{
	local debug=/sys/kernel/debug tracing=/sys/kernel/tracing

	[ -d $debug/kprobes ] || mount -t debugfs none $debug || return
	[ -d $tracing/events ] || mount -t tracefs none $tracing || return
	sed 's/^/ftrace /' $tracing/enabled_functions &&
		sed 's/^/kprobe /' $debug/kprobes/list &&
		printf 'pmu %s\n' /sys/bus/event_source/devices/*
}
