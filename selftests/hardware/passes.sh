#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# passes.sh SCENE...: where the assumptions hold, their checks pass, and skip only if they must.
# shellcheck shell=dash
. ./common.sh

# A listed device of IOMMU 0.
DEVID=0x80
# The name of each check has a dash, and that of no selftest.
CHECKS='*-*'

# check_passes DESCRIPTION REGEX...: every test that matches has passed.
check_passes()
{
	local description="$1" names

	shift
	names=$("$CHECK" --list | grep -v : | grep -E "^($(IFS='|'; echo "$*"))\$" | xargs)
	check_failures "$description: nothing fails"
	ktap_equal "$description: the right tests pass" "$names restore" \
		"$(results pass | sed 's/^load //')" || ktap_diag "$(cat "$TERMINAL")"
}

INTEL_PT='pt-(c|m|p|r|g).*|kernel-lsm'
INTEL_SMI='smi-(f|c|t).*'
GUEST_PEBS='pebs-.*|kernel-kvm-tracepoint'

# A write taints the kernel, as old microcode does on newer ones, and is logged.
msr_marks()
{
	echo $(($(cat /proc/sys/kernel/tainted) & 4)) "$(dmesg | grep -c "unrecognized MSR")"
}

scene_icelake()
{
	local lockdep='' before

	before=$(msr_marks)
	[ ! -e /proc/lockdep ] || lockdep=kernel-msr-rcu
	start_smis
	run_check "$CHECKS"
	check_passes icelake "$GUEST_PEBS" "$INTEL_PT" "$INTEL_SMI" ${lockdep:+"$lockdep"}
	check_skip pt-stopped --write-msrs
	check_skip kernel-hotplug --hotplug
	ktap_equal "by default no MSR is written from user space" "$before" "$(msr_marks)"
}

scene_amd()
{
	start_smis
	start_dma "$DEVID"
	run_check "$CHECKS"
	check_passes amd 'iommu-.*' smi-amd-event
	check_skip pebs-counter 'pebs_guest is unsupported: .'
}

scene_selftests()
{
	local listed

	run_check '*/*'
	check_passes selftests '.*/.*'
	listed=$("$CHECK" --list '*/*' | wc -l)
	ktap_equal "the report has each selftest" "$listed" "$(grep -c '^ok [0-9]* [^ ]*/' "$REPORT")"
}

scene_plain()
{
	run_check
	check_passes "no PMU" 'core/.*'
	ktap_equal "each check is skipped, with a reason" "$("$CHECK" --list "$CHECKS")" \
		"$(sed -n 's/^ok [0-9]* \([^/]*\) # SKIP ..*/\1/p' "$REPORT")"
	check_skip pebs-counter 'pebs_guest is unsupported: .*PEBS'
	check_skip pt-psb 'intel_pt is unsupported: .*Trace'
	check_skip smi-freeze 'timing of SMIs is unsupported: .'
	check_skip iommu-seed 'amd_iommu is unsupported: .*IVRS'
}

scene_options()
{
	run_check --write-msrs --hotplug 1 --raise-smis pt-stopped kernel-hotplug smi-count
	check_passes "with the options" pt-stopped kernel-hotplug smi-count
	ktap_match "SMIs were raised" 'misses 0 of [1-9][0-9]* SMIs' "$(cat "$REPORT")"
	ktap_check "msr is unloaded again" test ! -d /sys/module/msr
}

scene_single_entry()
{
	machine set pt.cpuid.ecx 1
	run_check 'pt-*'
	check_passes "single-entry ToPA" 'pt-(c|e|r|g|po|ps|pmi-prompt).*'
}

scene_skylake()
{
	local records

	rmmod kvm_intel && module_load pinned_guest_pebs=1 && modprobe kvm_intel
	records=$(machine get pebs.guest_records)
	run_check 'p[ei]*-*' kernel-kvm-tracepoint
	check_skip pinned-walk --pinned-guest
	ktap_equal "by default no guest writes a record" "$records" "$(machine get pebs.guest_records)"
	run_check --pinned-guest 'p[ei]*-*' kernel-kvm-tracepoint
	check_passes skylake 'pinned-.*' 'pebs-(counter|period|full)' kernel-kvm-tracepoint
	ktap_equal "no process stays allowed" "" \
		"$(grep '^ *[0-9]' "$PMUEXT_SYSFS/pebs_guest/pinned/processes")"
}

scene_hybrid()
{
	start_smis
	run_check --cpu 1 'smi-*'
	check_passes "the second kind of core" "$INTEL_SMI"
}

scene_idle()
{
	run_check --smi-wait 0 'smi-*' 'iommu-*'
	check_failures "with no SMI and no DMA, nothing fails"
	if [ -e /sys/firmware/acpi/tables/IVRS ]; then
		check_skip smi-amd-event 'no SMI came'
		check_skip iommu-mask 'too little DMA'
	else
		check_skip smi-freeze 'no SMI came'
		check_skip smi-count 'no SMI came'
	fi
}

# Another task wants the same CPU, and somebody samples it and holds one of its counters.
scene_busy()
{
	local others

	start_smis
	perf record -q -B -N -C 0 -e r00c0:D -c 500009 -o /dev/null >/dev/null &
	others=$!
	taskset 1 sh -c 'while :; do usleep 15000; done' &
	others="$others $!"
	sleep 2
	run_check "$CHECKS"
	check_failures "beside other work, nothing fails"
	ktap_diag "passed: $(results pass)"
	ktap_check "and most checks still pass" test "$(results pass | wc -w)" -gt 15
	# shellcheck disable=SC2086
	kill $others
	wait
}

scene_lockdown()
{
	module_load && modprobe msr && mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	run_check --write-msrs --raise-smis pt-stopped smi-count pt-psb
	check_passes "lockdown for integrity" pt-psb
	check_skip pt-stopped lockdown
	check_skip smi-count lockdown

	echo confidentiality >/sys/kernel/security/lockdown
	start_smis
	run_check "$CHECKS"
	check_failures "lockdown for confidentiality: nothing fails"
	check_skip pt-cr3 lockdown
}

# As the package leaves it: for modprobe to find, and with the administrator's parameters.
scene_installed()
{
	local modules

	modules=/lib/modules/$(uname -r)
	"$CHECK" -o "$REPORT" pt-psb >"$TERMINAL"
	status=$?
	check_failures "a module that is not installed fails to load" load
	check_skip pt-psb 'not loaded'

	cp "$PMUEXT_KO" "$modules" && echo pmuext.ko: >>"$modules/modules.dep"
	"$CHECK" -o "$REPORT" pt-psb pebs_guest/interface >"$TERMINAL"
	status=$?
	check_passes installed pt-psb pebs_guest/interface

	mkdir /etc/modprobe.d && echo options pmuext intel_pt=0 >/etc/modprobe.d/pmuext.conf
	"$CHECK" -o "$REPORT" pt-psb pebs_guest/interface >"$TERMINAL"
	check_skip pt-psb 'intel_pt is off'
	check_skip pebs_guest/interface 'now off'

	gzip -1 <"$PMUEXT_KO" >/run/pmuext.ko.gz
	run_check --module /run/pmuext.ko.gz pebs_guest/interface
	check_passes "a compressed module" pebs_guest/interface
}

play "$@"
