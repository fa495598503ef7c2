#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# selftests/machine/run reports what happened inside the machine.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Sets $output to everything that the run printed, and $status.
run()
{
	output=$(../machine/run -n -d harness "$@" 2>&1)
	status=$?
}

head -c 300000 /dev/urandom >"$scratch/sent"
run -i "$scratch/sent" -o "$scratch" \
	sh -c 'cp /pmuext/in/sent /pmuext/out/back; touch /tmp/mark; exit 7'
ktap_equal "the command's status is passed on" 7 $status
ktap_check "a file goes in and comes back" cmp "$scratch/sent" "$scratch/back"

run test -e /tmp/mark
ktap_equal "each job starts from the same state" 1 $status

run <<<'tty; exit 3'
ktap_match "the shell has a terminal" '^/dev/pts/0' "$output"
ktap_equal "and passes on its status" 3 $status

run sh -c 'echo "WARNING: planted" >/dev/kmsg'
ktap_equal "a kernel warning fails a job that succeeds" 125 $status
ktap_match "and is shown" 'WARNING: planted' "$output"

run sh -c 'echo c >/proc/sysrq-trigger'
ktap_equal "so does a panic" 125 $status

run -t 8 sh -c 'echo last words >/dev/kmsg; sleep 1000000'
ktap_equal "so does a hang" 125 $status
ktap_match "which shows the console" 'last words' "$output"

run -p nonesuch true
ktap_match "an unknown profile is refused" "unknown profile 'nonesuch'" "$output"

ktap_finish
