#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The parameter, the status and the permissions, with no guest.
# shellcheck shell=dash
. ../lib/footprint.sh

PINNED=$PMUEXT_SYSFS/pebs_guest/pinned
ONLY="intel_pt=0 freeze_smi=0"

# write_error FILE TEXT: the error of the write, or nothing.
write_error()
{
	{ printf '%b' "$2" | dd of="$PINNED/$1" status=none; } 2>&1 | sed 's/.*: //'
}

listed()
{
	cut -d ' ' -f 1 "$PINNED/processes" | sort -n | xargs
}

start_sleeper()
{
	sleep 1000 &
	sleeper=$!
}

end_process()
{
	kill "$@"
	wait "$@" 2>/dev/null
}

test_parameter_off()
{
	check_refusal "by default" pebs_guest "needs pinned_guest_pebs=1"
}

test_status()
{
	# shellcheck disable=SC2086
	ktap_check "insmod succeeds" module_load pinned_guest_pebs=1 $ONLY || ktap_finish
	ktap_match "the status asks for a reload" '^off: reload kvm_intel' \
		"$(feature_status pebs_guest)"
	ktap_match "and so does check" '^ *no +kvm_intel' "$(pmuext pinned check $$)"

	rmmod kvm_intel kvm
	ktap_equal "without KVM, nobody can be allowed" "No such device" "$(write_error allow $$)"
	modprobe kvm_intel
	ktap_equal "after the reload it is active" active "$(feature_status pebs_guest)"
}

test_bad_input()
{
	local text

	for text in 0 -1 abc 0x10 '1 2' 1.5 99999999999 2; do
		ktap_equal "allow refuses '$text'" "Invalid argument" "$(write_error allow "$text")"
	done
	ktap_equal "allow refuses an unused ID" "No such process" "$(write_error allow 4000000)"
	ktap_equal "max_pmi_rate refuses 999" "Numerical result out of range" \
		"$(write_error max_pmi_rate 999)"
	ktap_equal "none of that changed anything" ":100000" \
		"$(listed):$(cat "$PINNED/max_pmi_rate")"
}

test_allow_and_deny()
{
	start_sleeper
	ktap_match "allow warns" 'experimental' "$(pmuext pinned allow $sleeper 2>&1)"
	ktap_equal "the process waits for a VM" "$sleeper 0 0 0 0 0 waiting" \
		"$(cat "$PINNED/processes")"
	ktap_equal "allowing it again, as it may be typed, adds nothing" ":$sleeper" \
		"$(write_error allow " 0$sleeper\\n"):$(listed)"

	# Keeps KVM hooked, which saves time.
	echo $$ >"$PINNED/allow"
	pmuext pinned deny $sleeper >/dev/null
	ktap_equal "deny removes it, and may be repeated" ":$$" \
		"$(write_error deny $sleeper):$(listed)"
	end_process $sleeper
}

test_lifetime()
{
	local first

	mkfifo /tmp/ready
	sh -c "echo \$\$ >$PINNED/allow; exec sh -c ': >/tmp/ready; exec sleep 1000'" &
	first=$!
	cat /tmp/ready
	ktap_equal "a permission lasts through exec" "$$ $first" "$(listed)"

	end_process $first
	echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
	start_sleeper
	ktap_equal "its ID can be reused at once" $first $sleeper
	ktap_equal "and brings no permission" $$ "$(listed)"
	end_process $sleeper
}

test_limit()
{
	local all=

	for _ in $(seq 31); do
		start_sleeper
		all="$all $sleeper"
		echo $sleeper >"$PINNED/allow"
	done
	start_sleeper
	ktap_equal "a 33rd process is refused" "No space left on device:32" \
		"$(write_error allow $sleeper):$(wc -l <"$PINNED/processes")"
	# shellcheck disable=SC2086
	end_process $all
	ktap_equal "until others have ended" ":$$ $sleeper" "$(write_error allow $sleeper):$(listed)"
	end_process $sleeper
}

remember_footprint
test_parameter_off
test_status
test_bad_input
test_allow_and_deny
test_lifetime
test_limit
ktap_check "rmmod succeeds while a process is allowed" module_unload
check_no_footprint "no hook or PMU is left"
ktap_finish
