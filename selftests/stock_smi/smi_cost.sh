#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Stock perf stat --smi-cost agrees with the SMIs that the model raised.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

machine present || ktap_skip_all "needs the emulated machine"
knob=/sys/devices/cpu/freeze_on_smi
counts=$(mktemp)

counted()
{
	awk -F, -v name="$1" '$3 == name { print $1 }' "$counts"
}

# perf sets the knob for the run.
echo 0 >$knob
truth=$(machine get smm.cycles 0)
perf stat --smi-cost --no-metric-only -C 0 -x, -o "$counts" \
	../lib/smi_work.sh busy 20 1500000
truth=$(($(machine get smm.cycles 0) - truth))
cost=$(($(counted msr/aperf/) - $(counted cycles)))

ktap_diag "$(grep , "$counts")"
ktap_diag "the model: $truth cycles in SMM"
ktap_equal "it counts the SMIs" 20 "$(counted msr/smi/)"
ktap_check "APERF less cycles is within 1% of the model" \
	test $((100 * cost)) -ge $((99 * truth)) -a $((100 * cost)) -le $((101 * truth))
ktap_equal "it puts the knob back" 0 "$(cat $knob)"
rm "$counts"
ktap_finish
