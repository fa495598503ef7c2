#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# guests.sh SCENES: judges what pmuext guests said in guests_scenes.sh.
# shellcheck disable=SC2016
. ../lib/ktap.sh
. ./judge.sh

# A VM's verdict is its state, or its shares in percent and what explains each loss.
FILTERS='def percent: . * 100 | round;
	def verdict: if .pebs == null then .state else .pebs |
		[(.active_share | percent), (.losses[] | .cause, (.share | percent), .advice[].id)] |
		join(" ") end;
	def vm($name): .vms[] | select(.name == $name);
	def steps: reduce .[] as $x ([]; if .[-1] == $x then . else . + [$x] end);'

# check SCENE DESCRIPTION EXPECTED FILTER
check()
{
	ktap_equal "$1: $2" "$3" "$(jq -acr "$FILTERS $4" "$out/$1.out")"
}

# check_all SCENE DESCRIPTION EXPECTED FILTER, on the array of its reports.
check_all()
{
	ktap_equal "$1: $2" "$3" "$(jq -acrs "$FILTERS $4" "$out/$1.out")"
}

# check_vm SCENE NAME VERDICT
check_vm()
{
	check "$1" "$2: $3" "\"$3\"" "vm(\"$2\") | verdict"
}

pid_of()
{
	cat "$out/$1.pid"
}

judge_arguments()
{
	local value

	for value in '' ' ' 0 -1 0.019 86401 1e999 nan inf 1,5 1.5.2 500ms '1 2' soon --json; do
		check_mistake \
			"--interval takes seconds from 0.02 to 86400, such as 2 or 0.5, not '$value'" \
			guests --interval "$value"
	done
	check_mistake "a value is missing after '--interval'" guests --interval
	check_mistake "unexpected argument '5'" guests 5
}

judge_basics()
{
	judge_arguments
	check_end unloaded "needs the module, and says how to get it" 1 \
		"pmuext: pebs_guest is not active: the module is not loaded
  - The module is not installed for the running kernel.
    Run 'make' in its source tree, then as root 'insmod pmuext.ko'."
	check_end nobody "needs privilege" 1 \
		"pmuext: measuring VMs needs root, or for your own VMs CAP_PERFMON"

	check_end several "succeeds with no remark" 0 ""
	check several "one report, of a second, on all VMs" '[true,true]' \
		'[.elapsed_ns >= 1e9 and .elapsed_ns < 1.1e9, .complete]'
	check several "their PIDs and vCPUs" \
		"[[$(pid_of web),1],[$(pid_of idle),3],[$(pid_of db),1],[$(pid_of hostile),0]]" \
		'[.vms[] | [.pid, .vcpus]]'
	check_vm several web 100
	check_vm several idle not_used
	check_vm several db "0 host_pebs 100 host_precise_event"
	check several "the loss is on CPU 1" '[1]' 'vm("db").pebs.losses[0].cpus'
	check several "a hostile name stays a string" '["a\"\u001b[2J\n\ufffd\\\u202e"]' \
		'[.vms[3].name]'
	check_text several_text "^ +$(pid_of web) +1 +100\.0%  web\$" '^ +[0-9]+ +3 +not used  idle$' \
		'^ +[0-9]+ +1 +0\.0%  db$' '^ +100\.0% +lost to a precise host event$' \
		"^  - .*'perf record'" '^    VMs lost PEBS this way on CPU 1\.$' \
		'not used  a"\\x1b\[2J\\x0a\\xff\\\\\\xe2\\x80\\xae$'
}

judge_causes()
{
	local got due

	check_vm first pinned "0 cross_mapped 100 pinned_host_events"
	check_vm first filtered "50 no_event 50 event_filtered"
	check first "the times add up" '[true,true]' \
		'[.vms[].pebs | .wanted_ns == .active_ns + ([.losses[].ns] | add)]'
	check_text first_text '100\.0% +lost to pinned host events$' '^ +[0-9]+ +1 +50\.0%  filtered$' \
		'^ +50\.0% +lost to an event filter' "^    End one, drop its ':D'" '^    Allow the event'
	check_vm second no_counter "0 unscheduled 100 no_counter"
	check_vm second not_allowed "0 unsupported 100 counter_not_allowed"

	check everywhere "both CPUs are named" '[[0,1],[0,1]]' '[.vms[].pebs.losses[].cpus]'
	check_text everywhere_text ' on CPUs 0-1\.$'
	ktap_equal "everywhere_text: the remedy is given once" 1 \
		"$(grep -c '^  - ' "$out/everywhere_text.out")"

	check_vm observe observed "0 cross_mapped 100 observe_mode"
	check_text observe_text 'lost to observe mode$' "^    As root, write 'dedicate'"

	read -r got due < <(tail -n1 "$out/turns.said")
	ktap_diag "turns: $got records of $due; $(jq "$FILTERS .vms[] | verdict" "$out/turns.out")"
	check turns "the host's turns are the only loss" '["cross_mapped","taking_turns"]' \
		'[.vms[].pebs.losses[] | .cause, .advice[].id]'
	check turns "the share is that of the records that the guest got" true \
		".vms[].pebs.active_share - $got / $due | fabs < 0.05"
	check turns "a busy guest wants PEBS for most of the time" true \
		'.vms[0].pebs.wanted_ns / .elapsed_ns | . > 0.7 and . < 1.01'

	check_vm record profiled "0 host_pebs 100 host_precise_event"
	check_vm record_elsewhere profiled 100
	check_vm record_imprecise profiled 100
}

judge_changes()
{
	check_end none "no VM is no error" 0 ""
	check none "the list is empty" '[]' .vms
	check_text none_text '^No VM was found\.$'

	check_end changes "SIGINT is a success" 0 ""
	check changes "it reports on the time so far" true '.elapsed_ns < 10e9'
	check changes "a VM that ends keeps its figures" '[true,"100"]' \
		'vm("leaving") | [.ended, verdict]'
	check changes "a thread that is created later counts" '[false,"100"]' \
		'vm("late") | [.ended, verdict]'
	check changes "a child process is another VM, found at the end" \
		'[["not_used",null],["not_measured","it began during the measurement"]]' \
		'[vm("parent") | [verdict, .reason]]'

	check_end stream "SIGTERM is a success" 0 ""
	check_all stream "each line is a report" "$(wc -l <"$out/stream.out")" length
	check_all stream "VMs come and go" \
		'[[],[["first",false]],[["first",true]],[],[["second",false]],[["second",true]],[]]' \
		'map([.vms[] | [.name, .ended]]) | steps'
	check_all stream "each is measured" '["100","0 host_pebs 100 host_precise_event"]' \
		'[("first", "second") as $name | map(vm($name) | select(.ended | not))[-1] | verdict]'
	check_all stream "a report covers only its own interval" true \
		'map(vm("first").pebs.wanted_ns // empty) | .[2] < .[0] * 2'
	ktap_check "stream: their descriptors are closed" test "$(wc -l <"$out/stream.fds")" -lt 12
	ktap_equal "armed: the module arms its hook only once" 1 "$(<"$out/armed.count")"

	check_all restless "threads that end at once do no harm" '["100","100","100"]' \
		'.[:3] | map(vm("restless") | verdict)'
	check reused "a new VM with an old PID is told apart" \
		"[[$(pid_of old),\"old\",true],[$(pid_of old),\"new\",false]]" \
		'[.vms[] | [.pid, .name, .ended]]'
	check_all hotplug "a CPU that comes online is named" '[1]' \
		'.[-2] | vm("plugged").pebs.losses[0].cpus'
	check_end full "output that is lost ends it" 1 \
		"pmuext: cannot write the output: No space left on device"
}

judge_limits()
{
	ktap_match "off: gives the advice of status" '^1 .*not active.* pebs_guest=0 ' \
		"$(<"$out/off.status") $(xargs -d'\n' <"$out/off.err")"
	check names "are QEMU's, or else the process's" \
		'["x) 1 (\u001b\n\"\ufffd","a,b","web","x=y","guest_vm"]' '[.vms[].name]'
	check names "such a name does not disturb the search" false 'any(.vms[]; .ended)'
	check_text names_text 'not used  x\) 1 \(\\x1b\\x0a"\\xff$'

	for scene in own hidden; do
		check "$scene" "a user's own VM is measured, and the list called incomplete" \
			'[false,"own","100"]' '[.complete, (.vms[] | .name, verdict)]'
	done
	check_text own_text '^Some processes could not be inspected'

	check_vm newer filtered "50 future 50 unknown_cause"
	check_vm unsafe filtered "50 unsafe_memory 50 unsafe_memory"
	check_text unsafe_text 'lost to no permission, or unsafe memory$' "'pmuext pinned check PID'"
	ktap_match "older: is refused" '^1 .*older than this command.*pebs_guest/active_ns/' \
		"$(<"$out/older.status") $(<"$out/older.err")"

	check_vm soft_limit crowd 100
	check_vm hard_limit crowd not_measured
	check_vm hard_limit small 100
	check_text hard_limit_text 'not measured  crowd$' "more descriptors than 'ulimit -Hn' allows"
}

ktap_check "the scenes play" play guests icelake "$1" || ktap_finish
"judge_$1"
ktap_finish
