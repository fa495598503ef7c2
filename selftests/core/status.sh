#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# pmuext status, as a machine goes from bare to working and meets each obstacle.
# Needs jq; status_host.sh brings it.
# shellcheck shell=dash
. ./common.sh

work=$(mktemp -d)
pebs=.features.pebs_guest
summary="[$pebs.state, (.module, $pebs).advice[].id] | join(\" \")"

# check_json DESCRIPTION EXPECTED FILTER
check_json()
{
	ktap_equal "$1" "$2" "$(pmuext status --json | jq -cr "$3")"
}

# check_advice DESCRIPTION "STATE ID..."
check_advice()
{
	check_json "$1" "$2" "$summary"
}

check_text()
{
	ktap_match "$1" "$2" "$(pmuext status)"
}

# with_file FILE TEXT COMMAND...: while the file seems to hold this text.
with_file()
{
	local file="$1"

	printf '%s\n' "$2" >"$work/fake"
	shift 2
	mount -o bind "$work/fake" "$file" || ktap_fail "$file can be replaced"
	"$@"
	umount "$file"
}

# with_empty DIRECTORY COMMAND...
with_empty()
{
	local dir="$1"

	shift
	mount -t tmpfs none "$dir" || ktap_fail "$dir can be replaced"
	"$@"
	umount "$dir"
}

as_nobody()
{
	su -s /bin/sh nobody -c "$(command -v pmuext) $*"
}

test_bare()
{
	check_json "the machine is described" \
		"[\"$(uname -r)\",true,\"GenuineIntel\",6,106,true,false,false]" \
		'[.kernel.release, .kernel.btf, .cpu.vendor, .cpu.family, .cpu.model,
		  .cpu.pebs, .cpu.hybrid, .module.loaded]'
	check_advice "bare: both modules are missing" \
		"off not_installed kvm_not_loaded"
	check_text "bare: the text says so" '^pebs_guest: off: .*not loaded'
	ktap_equal "bare: nobody sees what root sees" \
		"$(pmuext status)" "$(as_nobody status)"
	ktap_check "bare: asking did not load KVM" test ! -e /sys/module/kvm
}

test_obstacles()
{
	local modules="/lib/modules/$1/modules.dep"
	local security=/sys/kernel/security

	with_file "$modules" 'updates/pmuext.ko.xz:' \
		check_advice "installed" "off not_loaded"
	with_file "$modules" 'a.ko: updates/pmuext.ko
not_pmuext.ko:' check_advice "only mentioned" "off not_installed"
	with_empty /sys/kernel/btf check_advice "no BTF" "unsupported no_btf"
	with_file /proc/sys/kernel/ftrace_enabled 0 \
		check_advice "ftrace off" "unsupported ftrace_disabled"
	with_file /proc/sys/kernel/modules_disabled 1 \
		check_advice "no more modules" "off modules_disabled not_installed"
	with_file /proc/cpuinfo "$(sed 's/ vmx / /' /proc/cpuinfo)" \
		check_advice "no VMX" "off not_installed no_vmx"
	with_file /proc/cpuinfo "$(sed 's/ pebs / hypervisor /' /proc/cpuinfo)" \
		check_advice "in a guest" "unsupported virtual_machine"

	[ -e $security/lockdown ] || mount -t securityfs none $security
	check_json "no lockdown" none .kernel.lockdown
	with_file $security/lockdown 'none [integrity] confidentiality' \
		check_advice "lockdown" "off signature_required not_installed"
}

test_loaded()
{
	module_load pebs_guest=0
	check_advice "parameter off" "off disabled"
	module_unload

	module_load
	check_json "working: nothing to advise" \
		'["active",null,"dedicate",[],[],true,true]' \
		"[($pebs | .state, .reason, .attributes.mode, .advice),
		  .module.advice, .kvm.enable_pmu, .kvm.offers_pebs]"
	check_json "working: module and command are of one version" true \
		'.version == .module.version'
	check_text "working: the text says so" '^pebs_guest: active$'
	ktap_equal "working: nobody sees the same features" \
		"$(pmuext status | sed '1,/^$/d')" \
		"$(as_nobody status | sed '1,/^$/d')"

	echo observe >"$PMUEXT_SYSFS/pebs_guest/mode"
	check_advice "observing" "active observe_mode"
	echo dedicate >"$PMUEXT_SYSFS/pebs_guest/mode"
}

# fake_feature NAME STATUS
fake_feature()
{
	mkdir "$PMUEXT_SYSFS/$1"
	printf '%s\n' "$2" >"$PMUEXT_SYSFS/$1/status"
}

test_other_module()
{
	local odd

	odd=$(printf 'a"\\\033\n\377\303\251')
	fake_feature later 'off: why: not'
	echo 7 >"$PMUEXT_SYSFS/later/knob"
	fake_feature strange 'paused: for now'
	fake_feature "$odd" "unsupported: $odd"
	fake_feature secret active
	chmod 600 "$PMUEXT_SYSFS/secret/status"
	mkdir "$PMUEXT_SYSFS/no_feature"
	touch "$PMUEXT_SYSFS/file"

	check_advice "an older module" "off old_module"
	check_json "a newer module: its features, attributes and states" \
		'[5,"off","why: not",{"knob":"7"},"unknown","paused: for now"]' \
		'.features | [length, (.later | .state, .reason, .attributes),
			      (.strange | .state, .reason)]'
	check_json "any bytes stay JSON" '[97,34,92,27,10,65533,233]' \
		'.features | keys[0] | explode'
	check_text "any bytes stay text" '^(a"\\\\\\x1b\\x0a\\xff).*: unsupported: \1'
	ktap_match "an unreadable status is explained" \
		'^secret: unknown: .*Permission denied' "$(as_nobody status)"
}

test_kvm_without_pmu()
{
	rmmod kvm_intel kvm
	modprobe kvm enable_pmu=0
	modprobe kvm_intel
	check_json "enable_pmu=0" "false kvm_pmu_disabled" \
		"\"\\(.kvm.offers_pebs) \\($pebs.advice[].id)\""
}

test_bare
ktap_check "kvm_intel loads" modprobe kvm_intel
test_obstacles "$(uname -r)"
test_loaded
with_empty "$PMUEXT_SYSFS" test_other_module
test_kvm_without_pmu
ktap_check "rmmod succeeds" module_unload
rm -r "$work"
ktap_finish
