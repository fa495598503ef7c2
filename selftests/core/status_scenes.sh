#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# status_scenes.sh DIRECTORY: put the machine in one situation after another,
# and save what pmuext status says in each, for status.sh to judge.
# shellcheck shell=dash
set -e
. ../lib/module.sh

out=$1
fake=$(mktemp)

# scene NAME
scene()
{
	pmuext status --json >"$out/$1.json"
}

# scene_in_full NAME: also as text, and as an unprivileged user.
scene_in_full()
{
	scene "$1"
	pmuext status >"$out/$1.txt"
	su -s /bin/sh nobody -c "$(command -v pmuext) status --json" \
		>"$out/$1-nobody.json"
}

# scene_with_file NAME FILE TEXT: while the file seems to hold this text.
scene_with_file()
{
	printf '%s\n' "$3" >"$fake"
	mount -o bind "$fake" "$2"
	scene "$1"
	umount "$2"
}

before_loading()
{
	local modules security=/sys/kernel/security

	modules=/lib/modules/$(uname -r)/modules.dep
	[ -e $security/lockdown ] || mount -t securityfs none $security
	scene_in_full unloaded

	scene_with_file installed "$modules" 'updates/pmuext.ko.xz:'
	scene_with_file mentioned "$modules" 'not_pmuext.ko: updates/pmuext.ko'
	scene_with_file lockdown $security/lockdown 'none [integrity] confidentiality'
	scene_with_file no_modules /proc/sys/kernel/modules_disabled 1
	scene_with_file no_ftrace /proc/sys/kernel/ftrace_enabled 0
	scene_with_file no_pmu /sys/module/kvm/parameters/enable_pmu N
	scene_with_file no_vmx /proc/cpuinfo "$(sed 's/ vmx / /' /proc/cpuinfo)"
	scene_with_file no_pt /proc/cpuinfo "$(sed 's/ intel_pt / /' /proc/cpuinfo)"
	scene_with_file other_vendor /proc/cpuinfo \
		"$(sed 's/GenuineIntel/CentaurHauls/' /proc/cpuinfo)"
	scene_with_file guest /proc/cpuinfo \
		"$(sed 's/ pebs / hypervisor /; s/ intel_pt / /' /proc/cpuinfo)"

	mount -t tmpfs none /sys/kernel/btf
	scene no_btf
	umount /sys/kernel/btf

	mount -t tmpfs none /sys/firmware/acpi/tables
	: >/sys/firmware/acpi/tables/IVRS
	scene iommu_unused
	umount /sys/firmware/acpi/tables
}

# fake_feature NAME STATUS
fake_feature()
{
	mkdir "$PMUEXT_SYSFS/$1"
	printf '%s\n' "$2" >"$PMUEXT_SYSFS/$1/status"
}

another_module()
{
	local odd

	odd=$(printf 'a"\\\033\n\377')
	mount -t tmpfs none "$PMUEXT_SYSFS"
	fake_feature later 'off: why: not'
	echo 7 >"$PMUEXT_SYSFS/later/knob"
	fake_feature strange 'paused: for now'
	fake_feature "$odd" "unsupported: $odd"
	fake_feature secret active
	chmod 600 "$PMUEXT_SYSFS/secret/status"
	mkdir "$PMUEXT_SYSFS/no_feature"
	touch "$PMUEXT_SYSFS/file"
	scene_in_full other
	umount "$PMUEXT_SYSFS"
}

# scene_with_status NAME STATUS: that of pebs_guest.
scene_with_status()
{
	scene_with_file "$1" "$PMUEXT_SYSFS/pebs_guest/status" "$2"
}

# KVM really offers PEBS here, until /dev/kvm is covered.
on_skylake()
{
	local cpuinfo

	cpuinfo=$(mktemp)
	sed '/^model\t/s/106/85/' /proc/cpuinfo >"$cpuinfo"
	mount -o bind "$cpuinfo" /proc/cpuinfo
	scene skylake_stale
	mount -o bind /dev/null /dev/kvm
	scene skylake_unloaded

	module_load_only pebs_guest
	scene_with_status skylake_off 'unsupported: this CPU needs pinned_guest_pebs=1'
	scene_with_status skylake_reload 'off: reload kvm_intel, so that KVM offers guests PEBS'
	scene_with_status skylake_leaky \
		'unsupported: this CPU does not isolate PEBS between host and guest'
	scene_with_status skylake_clash \
		'unsupported: cannot hook f: a livepatch or another tracer redirects it'
	scene_with_status skylake_built_in 'unsupported: pinned guest PEBS needs kvm_intel as a module'
	umount /dev/kvm

	mount -t tmpfs none "$PMUEXT_SYSFS"
	fake_feature pebs_guest active
	mkdir "$PMUEXT_SYSFS/pebs_guest/pinned"
	scene skylake_active
	umount "$PMUEXT_SYSFS" /proc/cpuinfo
	module_unload
	rm "$cpuinfo"
}

before_loading
on_skylake

module_load_only none
scene disabled
module_unload

module_load
scene_in_full working
scene_with_file mismatch "$PMUEXT_SYSFS/pebs_guest/status" 'unsupported: BTF differs'
pmuext run -- pmuext status --json >"$out/under_run.json"
scene_with_file pt_refused "$PMUEXT_SYSFS/intel_pt/status" 'unsupported: no ToPA'
scene_with_file under_vmx "$PMUEXT_SYSFS/intel_pt/last_rejection" \
	'busy: CPU 0 is in VMX operation, where it cannot trace'
scene_with_file smi_refused "$PMUEXT_SYSFS/freeze_smi/status" 'unsupported: no counter'
scene_with_file old_kvm "$PMUEXT_SYSFS/freeze_smi/guests" 'unfrozen: KVM clears the bit'
echo observe >"$PMUEXT_SYSFS/pebs_guest/mode"
scene observing
another_module
module_unload
rm "$fake"
