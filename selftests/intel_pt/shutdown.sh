#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# shutdown.sh PROFILE WAY...: no CPU is left tracing, into memory that the next
# kernel will take for free.  See shut_down.c for the ways.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

# The model adds a bit to this for each CPU that is tracing.
NONE_TRACING=64

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
profile=$1
shift

# check DESCRIPTION CPU_MASK ARGUMENT...
check()
{
	../machine/run -n -x -t 120 -p "$profile" -d intel_pt -o "$out" -- \
		./shut_down "${@:3}" >"$out/output" 2>&1
	ktap_equal "$1" $((NONE_TRACING + $2)) $? ||
		ktap_diag "$(cat "$out/output"; tail -n 20 "$out/console.log")"
}

for way; do
	check "$way: tracing has stopped on every CPU" 0 "$way"
	ktap_equal "$way: with no warning on the way" "" \
		"$(grep -E 'WARNING:|BUG:|UBSAN:|rcu.*stall|unchecked MSR|NMI received|^MODEL:' \
			"$out/console.log")"

	# Without this, the checks might pass because perf had stopped the events.
	if [ "$profile" = icelake ] && [ "$way" = reboot ]; then
		check "kexec: the built-in driver leaves both CPUs tracing" 3 kexec built-in
	fi
done
ktap_finish
