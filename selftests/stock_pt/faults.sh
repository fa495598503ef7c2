#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Where CPUID is wrong for some CPU, the built-in driver accepts events that then
# fault.  This shows that the profiles made for that do it, and lists the events.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

# sweep PROFILE [COMMANDS]: after those commands.
sweep()
{
	local outcome

	../machine/run -n -x -p "$1" -d stock_pt -o "$out" -- \
		sh -ec "${2:-:}; ./sweep" >"$out/sweep"
	ktap_equal "$1: the sweep ends" 0 $?
	for outcome in traced refused faulted faulted-with-flag; do
		ktap_diag "$1: $outcome: $(grep -c "^$outcome " "$out/sweep")"
	done
	ktap_diag "$1: these faulted: $(sed -n 's/^faulted[^ ]* //p' "$out/sweep" | xargs)"
}

check_fault()
{
	ktap_check "$1 is accepted, and faults with no flag" grep -x "faulted $1" "$out/sweep"
	ktap_check "the kernel logs it" \
		grep 'unchecked MSR access error: WRMSR to 0x570' "$out/console.log"
}

sweep pt-liar
check_fault psb_period=5

# The driver believes whichever CPU happened to start it.
sweep pt-uneven
ktap_check "mtc=1 is refused, or faults" grep -Ex '(refused|faulted) mtc=1' "$out/sweep"

# Here that was certainly a stronger one.
sweep icelake 'machine set pt.cpuid.ebx 0x7 1
	machine set pt.cpuid.eax1 1 1
	machine set pt.cpuid.ebx1 0x000f000f 1'
check_fault mtc=1
ktap_finish
