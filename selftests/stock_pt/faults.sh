#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Where CPUID is wrong for some CPU, the built-in driver accepts events that then
# fault.  This shows that the profiles made for that do it, and lists the events.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

# check_profile PROFILE TERM: an event with that term is among those that fault.
check_profile()
{
	local outcome

	../machine/run -n -x -p "$1" -d stock_pt -o "$out" -- ./sweep >"$out/sweep"
	ktap_equal "$1: the sweep ends" 0 $?
	for outcome in traced refused faulted-with-flag; do
		ktap_diag "$1: $outcome: $(grep -c "^$outcome " "$out/sweep")"
	done
	ktap_diag "$1: faulted, with no flag: $(sed -n 's/^faulted //p' "$out/sweep" | xargs)"

	ktap_check "$1: $2 is accepted, and faults" grep -x "faulted $2" "$out/sweep"
	ktap_check "$1: the kernel logs it" \
		grep 'unchecked MSR access error: WRMSR to 0x570' "$out/console.log"
}

check_profile pt-liar psb_period=5
check_profile pt-uneven mtc=1
ktap_finish
