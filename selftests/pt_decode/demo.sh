#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Stock perf records from pmuext's PT driver, and decodes a signal's delivery.
driver=beside
# shellcheck source=selftests/pt_decode/outside.sh
. ./outside.sh

ARGUMENTS="-e intel_pt//u ./workload threads signals fork"

in_machine "uname -r >/pmuext/out/release; record 1 $ARGUMENTS" || exit
made_by $driver 1 >/dev/null || die "WRONG: the built-in driver made the trace"
perf_decode perf.1 cpu, >perf || die "WRONG: perf cannot decode the trace"

echo "A signal arrives, as pmuext's Intel PT driver traced it (Linux $(<release), emulated)"
echo
echo "\$ pmuext run -- perf record $ARGUMENTS"
echo "\$ perf script --itrace=be -F cpu,flags,ip,sym,addr"
perf_script perf.1 --itrace=be -F cpu,flags,ip,sym,addr |
	grep -m 1 -B 4 -A 6 '=> .* on_signal$' |
	sed -E 's/\.constprop\.[0-9]+| \[unknown\]//g; s/^(\S+) +([a-z ]*[a-z])  +([0-9].*) => +/\1|\2|\3|/' |
	awk -F '|' '{ printf "%s  %-15s  %-38s => %s\n", $1, $2, $3, $4 }'
echo

for cpu in 0 1; do
	log_branches branches.1 visible="$USER_SPACE" cpu=$cpu | taken_only >expected
	perf_branches $cpu >decoded
	same_branches expected decoded || die "WRONG: CPU $cpu executed other branches"
	echo "CPU $cpu: the $(wc -l <decoded) decoded branches are exactly those that it executed."
done
