#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The perf tool records and prints pmuext:smi, while pmuext smi watches too.
# shellcheck shell=dash
. ./common.sh
. ../lib/perf.sh

work=$(mktemp -d)
module_load_only freeze_smi

# Each record's "CPU COUNT FAULT", and its duration in tenths of a millisecond.
records()
{
	without_kallsyms perf script -i "$work/data" -F trace |
		sed -n 's/.*cpu=\([0-9]*\) .* count=\([0-9]*\) duration_ns=\([0-9]*\) .* fault=\([a-z_]*\).*/\1 \2 \4 \3/p' |
		awk '{ printf "%s %s %s %.1f\n", $1, $2, $3, $4 / 1e5 }'
}

ktap_check "perf records the tracepoint" without_kallsyms \
	perf record -q -N --synth=no --no-bpf-event -a -e 'pmuext:smi*' -o "$work/data" -- \
	sh -c "pmuext smi ./smi_raise.sh 0:2:400 1:1:700 >$work/report"
ktap_equal "a record for each SMI, with its CPU and duration" "0 1 none 4.0
0 1 none 4.0
1 1 none 7.0" "$(records)"
ktap_equal "pmuext smi saw the same" "256 2
512 1" "$(awk '$4 == "us" { print $1, $5 }' "$work/report")"

ktap_check "nothing holds the module afterwards" module_unload
rm -r "$work"
ktap_finish
