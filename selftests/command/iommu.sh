#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# iommu.sh PROFILE SCENES: judges what pmuext iommu said in iommu_scenes.sh.
. ../lib/ktap.sh
. ./judge.sh

FIGURES='[.translations, .iotlb_hits, .iotlb_misses, .iotlb_hit_rate]'
FIRST=amdvi_0/vi_mem_trans_total,devid=0x0081/
SECOND=amdvi_1/vi_mem_trans_total,devid=0x0089/
ODD_TEXT='e*["\x1b\xff'

# check SCENE DESCRIPTION EXPECTED FILTER
check()
{
	ktap_equal "$1: $2" "$3" "$(jq -cr "$4" "$out/$1.out")"
}

# check_output SCENE DESCRIPTION EXPECTED
check_output()
{
	ktap_equal "$1: $2" "$3" "$(<"$out/$1.out")"
}

# check_refused SCENE DESCRIPTION ERRORS
check_refused()
{
	check_end "$1" "$2" 1 "$3"
	check_output "$1" "the command is not run" ""
}

# check_inactive SCENE REASON
check_inactive()
{
	check_refused "$1" "says why" "pmuext: amd_iommu is not active: $2
Try 'pmuext status'."
}

# check_busy PMU COUNTERS
check_busy()
{
	check_text rejection counter
	check_refused busy "gives the module's reason, and the way out" \
		"pmuext: cannot count on $1: $(<"$out/rejection.out")
pmuext: this takes 3 counters, and $1 has $2; events can take turns only after a boot with initcall_blacklist=amd_iommu_pc_init"
}

# check_advice SCENE STATE ID...
check_advice()
{
	check "$1_advice" "${*:2}" "${*:2}" \
		'.features.amd_iommu | [.state, .advice[].id] | join(" ")'
}

# judge_counting MODE
judge_counting()
{
	check list "the PMUs" \
		"[[\"amdvi_0\",\"0000:00:0f.0\",\"$1\",8],[\"amdvi_1\",\"0000:00:0e.0\",\"$1\",3]]" \
		'[.pmus[] | [.name, .pci_address, .mode, .counters]]'
	check list "the devices" '{"0000:00:11.0":136,"0000:00:11.1":137,"0000:00:11.2":136}' \
		'[.pmus[1].devices[] | {(.pci_address): .devid}] | add'
	check_text list_text "^amdvi_1: IOMMU 0000:00:0e.0, $1 mode, 3 counters, CPU [01]\$" \
		'^  0000:00:11.2  devid=0x0088$'

	check_end counts "succeeds with no remark" 0 ""
	check counts "only the device is counted, and exactly" '[1000,600,200,0.75,false]' \
		"$FIGURES | map(.value) + [any(.estimated)]"
	check_text counts_text '^0000:00:11.1 on amdvi_1, in [0-9.]+ s$' '^Translations +1000$' \
		'^IOTLB hits +600$' '^IOTLB misses +200$' '^IOTLB hit rate +75\.00%$'
	check id_0 "ID 0 is filtered, and no lookups have no rate" '[7,0,0,null]' \
		"$FIGURES | map(.value)"
	check_text id_0_text '^IOTLB hit rate +no lookups$' 'of type identity'

	check dead "nothing is passed off as 0" '[null,null,null,null]' "$FIGURES | map(.value)"
	check_text dead_text '^Translations +not counted ' '^IOTLB hit rate +not counted$'
}

judge_turns()
{
	check turns "every figure is marked as an estimate" true "$FIGURES | all(.estimated)"
	check turns "the hits are scaled to the whole time" '[true,true,1]' \
		'[(.iotlb_hits | .running_ns < .enabled_ns * 0.8,
		   (.value * 1e5 / .enabled_ns - 1 | fabs) < 0.1), .iotlb_hit_rate.value]'
	check_text turns_text '^IOTLB hits +~[0-9]+  estimated from [2-7][0-9]\.[0-9]% of the time$' \
		'^IOTLB hit rate +~100\.00%$' '^Estimates hold for steady traffic'
}

judge_states()
{
	check_inactive unloaded "the module is not loaded"
	check_inactive off "disabled by amd_iommu=0"
	check_inactive unsupported "IOMMU 1: it has no performance counters"
	check_advice unloaded		off
	check_advice working		active
	check_advice missing		active missing_pmu
	check_advice no_counters	unsupported no_counters
	check_advice damaged		unsupported bad_ivrs
	check_advice wrong		unsupported bad_ivrs
	check_advice off		unsupported iommu_off
	check_advice other		unsupported refused
}

judge_shared()
{
	judge_counting shared
	check_busy amdvi_1 3

	check_end exited "the command's status is passed on" 42 ""
	check_text exited '^ran$' '^Translations +0$'
	ktap_equal "killed: a signal is passed on, and back" 143 "$(<"$out/killed.status")"
	check killed "at once, and with a report" true '.elapsed_ns < 1e9'
	check_end missing "ends as a shell would" 127 \
		"pmuext: cannot run 'no-such-command': No such file or directory"
	check_end nobody "counting needs privilege" 1 \
		"pmuext: counting on an IOMMU needs root or CAP_PERFMON"
	check_output nobody "finding the event does not" "$SECOND"
}

judge_direct()
{
	judge_counting direct
}

judge_perf()
{
	ktap_equal "perf counts just the device with the printed event" "1000 7" \
		"$(cut -d';' -f1 "$out/perf.err" | xargs)"
}

judge_one_counter_shared()
{
	check_busy amdvi_3 1
}

judge_one_counter_direct()
{
	judge_turns
}

# check_lookups SCENE COUNT EVENT
check_lookups()
{
	check_output "$1" "$2 names for one device" "$(yes "0 $3" | head -n "$2")"
}

judge_refusals()
{
	local several='uses several PCI devices; name one of'
	local unknown='is no PCI address (such as 41:00.0), network interface or block device'

	check_output refused "each with its reason" "$(sed 's/^/1 pmuext: /' <<-EOF
	'bond1' $several 0000:00:10.1, 0000:00:11.1
	'md1' $several 0000:00:11.1, 0000:00:10.1
	'nvme2n11' $several 0000:00:11.1, 0000:00:10.1
	'twin' is both a network interface and a block device; name /sys/class/net/twin or /sys/class/block/twin
	'lo' has no PCI device beneath it
	'zram0' has no PCI device beneath it
	'/dev/null' has no PCI device beneath it
	0000:00:0f.0 is the IOMMU of amdvi_0; name a device that it serves
	there is no PCI device at '00:1f.7'
	there is no PCI device at '0001:00:10.1'
	'00:10.8' $unknown
	'00:10.1x' $unknown
	'bonding_masters' $unknown
	'..' $unknown
	'' $unknown
	'/tmp' is not a device
	cannot find '/dev/sdz': No such file or directory
	'$ODD_TEXT$ODD_TEXT' $unknown
	EOF
	)"
	check_output domains "an address needs its domain only where it is ambiguous" \
		"1 pmuext: '00:11.1' is in several PCI domains; name one of 0000:00:11.1, 0001:00:11.1
0 $SECOND
0 $FIRST
1 pmuext: 0001:00:11.1 is behind no IOMMU"
}

judge_names()
{
	check_end sharing_text "names the other device" 0 \
		"pmuext: 0000:00:10.2 shares its devid with 0000:00:10.0, whose traffic is counted too"
	check_output sharing_text "prints only the event" amdvi_0/vi_mem_trans_total,devid=0x0080/
	check sharing "the same in JSON" \
		'["0000:00:10.2","amdvi_0",128,"amdvi_0/vi_mem_trans_total,devid=0x0080/",["0000:00:10.0"]]' \
		'[.pci_address, .pmu, .devid, .event, .shared_with]'
	check_lookups first 20 "$FIRST"
	check_lookups second 6 "$SECOND"
	judge_refusals

	check_output many "a list of more than a page, and a device that it lacks" \
		"0 ${SECOND/0089/1234}
1 pmuext: 0000:00:11.0 is behind an IOMMU, but no PMU lists it; see dmesg"
	check odd "any bytes stay JSON" '[101,42,91,34,27,65533]' '.pmus[1].mode | explode'
	ktap_equal "all output is visible ASCII" "" \
		"$(LC_ALL=C grep -l '[^ -~]' "$out"/*.{out,err})"
}

ktap_check "the scenes play" play iommu "$1" "$2" || ktap_finish
"judge_$2"
ktap_finish
