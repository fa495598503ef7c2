#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Judges what pmuext status said in status_scenes.sh.  This runs outside the
# machine, where a JSON parser that is not ours is quick.
. ../lib/ktap.sh

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
pebs=.features.pebs_guest

# check_json DESCRIPTION SCENE EXPECTED FILTER
check_json()
{
	ktap_equal "$2: $1" "$3" "$(jq -cr "$4" "$out/$2.json")"
}

# check_advice SCENE STATE ID...
check_advice()
{
	check_json "${*:2}" "$1" "${*:2}" \
		"[$pebs.state, (.module, $pebs).advice[].id] | join(\" \")"
}

# check_feature FEATURE SCENE STATE ID...
check_feature()
{
	check_json "$1: ${*:3}" "$2" "${*:3}" \
		".features.$1 | [.state, .advice[].id] | join(\" \")"
}

# check_text DESCRIPTION SCENE REGEX
check_text()
{
	ktap_match "$2: $1" "$3" "$(cat "$out/$2.txt")"
}

# Only root may ask KVM.
check_unprivileged()
{
	check_json "sees what root sees" "$1-nobody" \
		"$(jq -c '.kvm.offers_pebs = null' "$out/$1.json")" .
}

ktap_check "the scenes play" ../machine/run -k "${KERNEL:?}" -d core -o "$out" \
	-- ./status_scenes.sh /pmuext/out || ktap_finish
ktap_equal "all output is visible ASCII" "" \
	"$(LC_ALL=C grep -l '[^ -~]' "$out"/*.{json,txt})"

release=$(cat "$(../machine/kernel "$KERNEL")/release")
check_json "the kernel" unloaded "[\"$release\",true,\"none\"]" \
	'.kernel | [.release, .btf, .lockdown]'
check_json "the CPU" unloaded '["GenuineIntel",6,106,true,true,true,false]' \
	'.cpu | [.vendor, .family, .model, .pebs, .pt, .vmx, .hybrid]'
check_json "KVM" unloaded '[true,true,true]' \
	'.kvm | [.intel_loaded, .enable_pmu, .offers_pebs]'
check_text "the text says what to do" unloaded 'insmod pmuext.ko'
check_unprivileged unloaded

check_advice unloaded	off not_installed
check_advice installed	off not_loaded
check_advice mentioned	off not_installed
check_advice lockdown	off signature_required not_installed
check_advice no_modules	off modules_disabled not_installed
check_advice no_pmu	off not_installed kvm_pmu_disabled
check_advice no_vmx	off not_installed no_vmx
check_advice no_btf	unsupported not_installed no_btf
check_advice no_ftrace	unsupported not_installed ftrace_disabled
check_advice guest	unsupported not_installed virtual_machine
check_advice disabled	off disabled
check_advice mismatch	unsupported btf_mismatch
check_advice observing	active observe_mode
check_advice working	active
check_advice other	off old_module

check_advice skylake_unloaded	off not_installed pinned_off
check_advice skylake_stale	off not_installed pinned_off kvm_offer_stale
check_advice skylake_off	unsupported pinned_off
check_advice skylake_reload	off kvm_reload_needed
check_advice skylake_leaky	unsupported no_isolation
check_advice skylake_clash	unsupported hook_clash
check_advice skylake_built_in	unsupported kvm_built_in
check_advice skylake_active	active

check_feature intel_pt unloaded		off
check_feature intel_pt no_pt		unsupported no_pt
check_feature intel_pt guest		unsupported virtual_machine
check_feature intel_pt no_btf		unsupported no_btf
check_feature intel_pt no_ftrace	off ftrace_disabled
check_feature intel_pt disabled		off disabled
check_feature intel_pt pt_refused	unsupported refused
check_feature intel_pt working		active name_taken
check_feature intel_pt under_run	active
check_feature intel_pt under_vmx	active vmx_in_use name_taken
check_feature intel_pt other		off old_module

check_feature freeze_smi no_btf		off
check_feature freeze_smi guest		off virtual_machine
check_feature freeze_smi other_vendor	unsupported no_smi_counter
check_feature freeze_smi disabled	off disabled
check_feature freeze_smi smi_refused	unsupported refused
check_feature freeze_smi old_kvm	active guests_unfrozen
check_feature freeze_smi other		off old_module
check_advice other_vendor	unsupported not_intel

check_feature amd_iommu unloaded	unsupported no_iommu
check_feature amd_iommu iommu_unused	unsupported iommu_off
check_feature amd_iommu disabled	off disabled
check_feature amd_iommu working		unsupported no_iommu
check_feature amd_iommu other		off old_module

check_json "no reason, and the mode" working '[null,"dedicate"]' \
	"$pebs | [.reason, .attributes.mode]"
check_json "module and command are of one version" working true \
	'.module.loaded and .version == .module.version'
check_text "the text says so" working '^pebs_guest: active$'
check_unprivileged working

check_json "a newer module's features, attributes and states" other \
	'[8,"off","why: not",{"knob":"7"},"unknown","paused: for now"]' \
	'.features | [length, (.later | .state, .reason, .attributes),
		      (.strange | .state, .reason)]'
check_json "any bytes stay JSON" other '[97,34,92,27,10,65533]' \
	'.features | keys[0] | explode'
check_text "any bytes stay text" other '^(a"\\\\\\x1b\\x0a\\xff): unsupported: \1$'
check_json "an unreadable status is explained" other-nobody true \
	'.features.secret | .state == "unknown" and (.reason | test("denied"))'
ktap_finish
