#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# smi.sh intel|amd: judges what pmuext smi said in smi_scenes.sh.
# shellcheck disable=SC2016
. ../lib/ktap.sh
. ./smi_judge.sh

FILTERS='def near($ns): (. - $ns | fabs) <= $ns / 100;
	def bars: [.histogram[] | [.from_ns / 1000, .count]];
	def timed: [.histogram[].count] | add // 0;'

# check SCENE DESCRIPTION EXPECTED FILTER, which may use $truth.
check()
{
	local truth=null

	[ ! -e "$out/$1.truth" ] || truth=$(truth_of "$1")
	ktap_equal "$1: $2" "$3" \
		"$(jq -cr --argjson truth "$truth" "$FILTERS $4" "$out/$1.out")"
}

# check_counts SCENE EXPECTED
check_counts()
{
	check "$1" "the counts are the model's" "[$2,$2]" \
		'[[.cpus[].count], [$truth[].count]]'
}

# check_totals SCENE
check_totals()
{
	check "$1" "the totals are complete, and within 1% of the model's" '[true,true]' \
		'[.cpus[] | $truth[.cpu].ns as $ns | .durations |
		  .total_complete and (.total_ns | near($ns))]'
}

# check_untimed SCENE REGEX
check_untimed()
{
	check_counts "$1" "$2"
	check "$1" "no durations, because of /$3/" '[true,true]' \
		"[.cpus[] | .count_complete and .durations == null and (.reason | test(\"$3\"))]"
}

# check_advice SCENE STATE ID...
check_advice()
{
	check "$1_advice" "${*:2}" "${*:2}" \
		'.features.freeze_smi | [.state, .advice[].id] | join(" ")'
}

judge_spread()
{
	check_end spread "succeeds with no remark" 0 ""
	check_counts spread '[4,2]'
	check_totals spread
	check spread "each SMI is in its bucket" '[[[256,3],[512,0],[1024,0],[2048,1]],[[512,2]]]' \
		'[.cpus[].durations | bars]'
	check spread "the longest" '[true,true]' \
		'[.cpus[] | [3e6, 7e5][.cpu] as $ns | .durations |
		  .longest_complete and (.longest_ns | near($ns))]'
	check spread "the error is given, and small" '[true,true]' \
		'[.cpus[].durations | .error_ns > 0 and .error_ns < .total_ns / 50]'
	check spread "nothing is missing" '[0,0]' \
		'[.cpus[] | .invalid_windows + (.durations |
		  .merged.count + (.unmeasured | length) + .unrecorded + .lost_records)]'
	check_text spread_text '^ +0 +5 +3[01][0-9]{2}\.[0-9] +[0-9.]+ +1[45][0-9]{2}\.[0-9]$' \
		'^ +1 +0( +0\.0){3}$' '^ +256 - +512 us +4  #{40}$' '^ +512 - +1024 us +0$' \
		'^ +1024 - +2048 us +1  #{10}$'
}

judge_command()
{
	local scene most=1e7

	check_end unloaded "needs the module" 1 \
		"pmuext: freeze_smi is not active: the module is not loaded
Try 'pmuext status'."
	check_end nobody "needs privilege" 1 "pmuext: watching whole CPUs needs root or CAP_PERFMON"
	ktap_equal "neither runs the command" "" "$(cat "$out"/{unloaded,nobody}.out)"
	for scene in interrupted terminated; do
		check_end "$scene" "is a success" 0 ""
		check_counts "$scene" '[0,2]'
	done
	check_end exited "the command's status is passed on" 42 ""
	ktap_equal "exited: the command gets our limit on files" 8 "$(head -n1 "$out/exited.out")"
	check_text exited '^ +1 +0( +0\.0){3}$'
	ktap_equal "killed: a signal is passed on, and back" 143 "$(<"$out/killed.status")"
	check killed "at once, and with a report" true '.elapsed_ns < 1e9'

	# A busy CPU executes 100 million instructions a second.  The first sleep takes no time.
	[ "$KERNEL" != debug ] || most=5e7
	ktap_equal "idle: no CPU spins" true \
		"$(jq -s "(.[2] - .[1]) - (.[1] - .[0]) < $most" "$out/idle.err")"
	check idle "no SMI, and no time" '[true,[0,0,[]],[0,0,[]]]' \
		'[.elapsed_ns > 1e9, (.cpus[] | [.count, (.durations | .total_ns, .histogram)])]'
}

judge_trouble()
{
	check_counts merged '[0,3]'
	check_totals merged
	check merged "they share a window, and stay out of the histogram" '[3,1,true,[],false,true]' \
		'.cpus[1].durations | [(.merged | .count, .windows, (.total_ns | near(9e5))),
		  .histogram, .longest_complete, (.longest_ns | near(3e5))]'

	check_counts lost '[0,729]'
	check_totals lost
	check lost "each SMI is timed or said to be lost" '[true,true,729,false]' \
		'.cpus[1].durations | [.lost_records > 0, .unrecorded == .lost_records,
		  timed + .merged.count + .unrecorded, .longest_complete]'
	check lost "records come again, around the ring's end" '[64,128]' \
		'.cpus[1].durations | bars | map(.[0])'

	check_counts cleared '[0,5]'
	check cleared "only those before it are timed" '[true,[[256,2]],{"not_frozen":3},true,false]' \
		'.cpus[1] | [.invalid_windows > 0, (.durations |
		  bars, .unmeasured, (.total_ns | near(6e5)), .total_complete)]'
	check_text trouble_text '^ +1 +8 +>=[0-9.]+ +[0-9.]+ +>=[0-9.]+$' \
		'^  3 SMIs came too close to time singly: [0-9.]+ us in all, in 1 window\.$' \
		'^  3 SMIs could not be timed: the freeze bit was clear\.$' \
		'^  In [0-9]+ invalid windows, no SMI could be timed\.$'

	check_untimed knob_off '[1,2]' '^freeze_on_smi is 0$'
	check_text knob_off_text '^ +1 +2$' '^No durations: freeze_on_smi is 0$'
	ktap_equal "the knob stays at 0, and no CPU is frozen" 0 "$(<"$out/knob_after.out")"
	check_untimed no_tracefs '[0,2]' tracefs
	check_counts thawed '[1,2]'
	check thawed "only that CPU is untimed" '[1,true]' \
		'.cpus | [(.[0].durations | timed), (.[1].reason | test("^CPU 1 is not frozen"))]'
}

judge_hotplug()
{
	check_counts unplugged '[1,2]'
	check_totals unplugged
	check unplugged "the CPU was watched for less long" '["online","went_offline",true]' \
		'[.cpus[].state, .cpus[1].watched_ns < .elapsed_ns - 1e7]'
	check offline "has no figures" '["online",{"cpu":1,"state":"offline"}]' \
		'.cpus | [.[0].state, .[1]]'
	check_text offline_text '^ +1 +offline$'
}

judge_intel()
{
	judge_spread
	judge_command
	judge_trouble
	judge_hotplug
	check_untimed count_only '[1,2]' '^this CPU cannot freeze'

	check_advice unloaded		off
	check_advice built_in_off	off freeze_off
	check_advice working		active
	check_advice knob_off		active freeze_off
	check_advice thawed		active not_frozen
	check_advice count_only		active count_only
}

judge_amd()
{
	check_untimed count_only '[1,2]' '^AMD CPUs cannot freeze'
	check_advice unloaded		off count_only
	check_advice count_only		active count_only
}

profile=icelake
[ "$1" = intel ] || profile=$1
ktap_check "the scenes play" play smi "$profile" "$1" || ktap_finish
"judge_$1"
ktap_finish
