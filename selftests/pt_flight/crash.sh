#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# crash.sh PROFILE: a dump is written once, whichever way the kernel goes down.
# shellcheck source=selftests/pt_flight/common.sh
. ./common.sh

profile=$1
build_faulty

# check NAME REGEX: the calls of all its dumps, one after the other.
check()
{
	decode --json --kernel "$kernel/vmlinux" --symbols "$out/next/kallsyms" \
		"$out/$1/console.log" >"$out/$1/json"
	ktap_match "$1: the log has one whole dump, which ends in the fault" "^$2" "$(jq -r \
		'[.dumps[] | .cause, (.missing_lines | length), .traces[0].steps[-1].kind, .calls[]] |
		 join(" ")' "$out/$1/json")"
}

crash panic restart record sysrq
next_boot panic decode_beside_symbols
check panic "panic 0 fault .*$SYSRQ_CALLS"

# Only this profile has memory for a crash kernel.
if [ "$profile" = icelake ]; then
	crash kdump kdump record sysrq
	check kdump "panic 0 fault .*$SYSRQ_CALLS"
	crash notifiers_first kdump notifiers_first record sysrq
	check notifiers_first "panic 0 fault .*$SYSRQ_CALLS"
	crash oops_kdump kdump record fatal
	check oops_kdump 'oops 0 fault \[faulty\]\+0x[0-9a-f]+$'

	crash lockdown restart record lockdown sysrq
	ktap_equal "lockdown: raised after the recorder was turned on, it stops the dump" "1 0" \
		"$(grep -c 'Kernel panic - not' "$out/lockdown/console.log") $(
		   grep -c pmuext-flight "$out/lockdown/console.log")"
fi
ktap_finish
