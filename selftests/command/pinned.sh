#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Judges what pmuext pinned said and wrote in pinned_scenes.sh.
. ../lib/ktap.sh
. ./judge.sh

build=$(realpath "${PMUEXT_BUILD:-../../build}")
PATH=$build/tools:$PATH
NEEDLESS='No permission is needed here: on this CPU, KVM itself offers guests PEBS.'
WARNING='pmuext: This is experimental, and for trusted guests only: a hostile guest can aim PEBS at memory that is not RAM, and may hang the host.'

# The scenes need only a mount namespace, so the machine is a last resort.
play_anywhere()
{
	cd "$build/selftests/command" || return
	if ./mock_tree / 0 true; then
		./pinned_scenes.sh "$out"
	else
		cd "$OLDPWD" && play pinned icelake all
	fi
}

# check_json SCENE DESCRIPTION EXPECTED FILTER
check_json()
{
	ktap_equal "$1: $2" "$3" "$(jq -ac "$4" "$out/$1.out")"
}

# check_verdict SCENE STATUS WORD...: the cause of each failure, and "ID?" for each unknown.
check_verdict()
{
	ktap_equal "$1: ${*:2}" "${*:2}" "$(jq -r '.preconditions[] |
		if .holds == null then .id + "?" else .cause // empty end' "$out/$1.out" |
		cat "$out/$1.status" - "$out/$1.err" | xargs)"
}

# check_change SCENE STATUS ERRORS WRITTEN
check_change()
{
	check_end "$1" "ends with $2" "$2" "$3"
	ktap_equal "$1: writes ${4:-nothing}" "$4" "$(<"$out/$1.written")"
}

# check_failure SCENE REGEX
check_failure()
{
	ktap_match "$1: fails with /$2/" "^1 pmuext: .*$2" \
		"$(<"$out/$1.status") $(xargs -d'\n' <"$out/$1.err")$(<"$out/$1.out")"
}

judge_arguments()
{
	local word

	for word in '' ' ' 0 -1 1.5 1,234 '1 2' 0x10 1e3 2147483648 4294967396 99999999999999999999 web; do
		check_mistake "a PID is one positive whole number, such as 1234, not '$word'" \
			pinned check -- "$word"
	done
	check_mistake "a PID is missing after 'check'" pinned check --json
	check_mistake "expected allow, deny, check or list, not '100'" pinned 100
	check_mistake "unexpected argument '100'" pinned list 100
	for word in allow deny check list; do
		ktap_match "$word --help" "^Usage: pmuext pinned $word " "$(pmuext pinned $word --help)"
	done
}

judge_permissions()
{
	local scene hint=$'\n'"Try 'pmuext pinned allow --help'."

	for scene in allow padded allow_early; do
		check_change $scene 0 "$WARNING" allow:100
	done
	check_change thread 0 "$WARNING" allow:101
	check_text thread '^Allowed process 100: web$'
	check_change deny 0 '' deny:100
	check_change two 2 "pmuext: unexpected argument '101'$hint" ''
	check_change json 2 "pmuext: invalid option '--json'$hint" ''
	check_change suffix 2 "pmuext: a PID is one positive whole number, such as 1234, not '100x'$hint" ''
	check_failure errno_1 'takes root'
	check_failure errno_3 'cannot allow 100: there is no such process$'
	check_failure errno_19 'kvm is not loaded'
	check_failure errno_22 'kernel thread'
	check_failure errno_28 'too many processes'
	check_failure errno_95 'cannot hook f: a livepatch'
	check_failure deny_user 'cannot deny 100: that takes root'
}

judge_lists()
{
	check_json list "each column, and unknown words" \
		'[[7,"",0,null,null,0,0,["waiting"]],[100,"a\"\u001b[2J\n\ufffd",2,4096,1024,0,5,["unlocked","later"]]]' \
		'[.processes[] | [.pid, .name, .vms, .ram_kb, .unlocked_kb, .armed, .losses, .obstacles]]'
	check_text list_text '^ +7 +0 +- +- +0 +0  waiting' \
		'^ +100 +2 +4096 +1024 +0 +5  unlocked,later +a"\\x1b\[2J\\x0a\\xff$'
	ktap_check "list is the default" cmp "$out"/{list_text,default}.out
	check_verdict hostile 1 cpu_model partly_locked unknown_obstacle
	check_text hostile_text '^Process 100: a"\\x1b\[2J\\x0a\\xff$' 'No other obstacle +later$'
	check_json empty "no process" '[true,[]]' '[.permission_needed, .processes]'
	check_text empty_text '^No process is allowed\.$'
	check_failure damaged "cannot understand .*'100 1 4096'"
	check_failure list_user 'takes root'
	check_verdict user 0 'vm? allowed? locked? no_logging? mapped?'
}

judge_hosts()
{
	local scene unseen='locked? no_logging? mapped?'

	check_verdict icelake 0
	check_json icelake "only what applies" '[false,"feature","kvm_intel","kvm_pmu","vm","cpu_model"]' \
		'[.permission_needed, .preconditions[].id]'
	check_text icelake_text "^$NEEDLESS"
	check_text icelake_allow "^$NEEDLESS"
	check_end icelake_allow "succeeds" 0 ''
	check_failure icelake_deny "nothing was denied.  $NEEDLESS"
	check_json icelake_list "says so" '[false,[]]' '[.permission_needed, .processes]'

	for scene in old_module unloaded off; do
		check_verdict $scene 1 "unavailable kvm_intel? not_allowed $unseen"
	done
	check_failure old_module_allow 'no pinned guest PEBS for this CPU'
	for scene in {unloaded,off}_{allow,deny,list}; do
		check_failure "$scene" 'not active.* with pinned_guest_pebs=1, then reload kvm_intel'
	done
	check_text unloaded_text '- .*pinned_guest_pebs=1'
	check_text off_text '- .*pinned_guest_pebs=1'
	check_verdict reload 1 kvm_reload_needed
	check_verdict clash 1 'unavailable kvm_intel?'
	check_text clash_text '- Remove that livepatch'
	check_verdict no_kvm 1 kvm_not_loaded
	check_verdict no_pmu 1 kvm_pmu_disabled
	check_verdict no_ept 1 "mmu $unseen"
	check_verdict no_tdp_mmu 1 "mmu $unseen"
}

judge_settings()
{
	check_verdict restless 0
	check_json restless "each is advice" '["numa_balancing","ksm","compaction","nx_huge_pages"]' \
		'[.advice[].id]'
	check_text restless_text '-machine mem-merge=off'
	check_json calm "no advice" '[]' .advice
	check_json unmerged "KSM does not reach it" '[]' .advice
}

judge_guests()
{
	local scene unseen='no_logging? mapped?'

	check_verdict ready 0
	check_json ready "all hold" '[true,10,2]' '[.ready, (.preconditions | length), .process.armed]'
	check_text ready_text '^Every precondition holds' 'on in 2 vCPUs.* lost 3 times'
	ktap_check "a thread names its process" cmp "$out"/{ready,by_thread}.out
	check_failure gone 'no such process'

	check_verdict unlocked 1 unlocked unmapped
	check_text unlocked_text 'no +RAM locked +none of its 4096 kB' '-overcommit mem-lock=on' \
		'- Meet the other' '^Not ready: 2 '
	check_verdict partly 1 partly_locked
	check_text partly_text 'only 3072 of 4096 kB; 1024 kB are unlocked'
	check_verdict unmapped 1 unmapped
	check_text unmapped_text '- Wait: '
	check_verdict stuck 1 stuck
	check_text stuck_text 'a read-only part'
	check_verdict nested 1 nested
	check_text nested_text 'vmx=off'
	check_verdict logged 1 logged
	check_text logged_text '-vga none'
	check_verdict mmu 1 'mmu mapped?'
	check_verdict waiting 0 "locked? $unseen"
	check_json waiting "is not called ready" null .ready

	check_verdict stranger 1 "not_allowed unlocked $unseen"
	check_json stranger "has no figures" '[false,null]' '[.ready, .process]'
	check_verdict stranger_locked 1 "not_allowed locked? $unseen"
	check_text stranger_locked_text 'VmLck 5000 kB' "'pmuext pinned allow 100'"
	check_text stranger_pinned_text 'unknown +RAM locked +VmPin 64 kB, HugetlbPages 2048 kB'
	check_verdict no_vm 1 no_vm

	check_verdict libvirt 0
	for scene in migratable named_model default_model; do
		check_verdict $scene 1 cpu_model
	done
	check_text migratable_text '- Start QEMU with -cpu host,migratable=no'
	check_verdict pmu_off 1 guest_pmu_off
	check_verdict other_vmm 0 'cpu_model?'
}

judge_arguments
ktap_check "the scenes play" play_anywhere || ktap_finish
judge_permissions
judge_lists
judge_hosts
judge_settings
judge_guests
ktap_finish
