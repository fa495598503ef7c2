#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Stock perf uses the smm PMU and the tracepoint.  Each perf stat also takes
# --smi-cost, whose figure for the same run is printed beside ours.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/lib/module.sh
. ../lib/module.sh
# shellcheck source=selftests/lib/perf.sh
. ../lib/perf.sh

machine present || ktap_skip_all "needs the emulated machine"
work=$PWD/../lib/smi_work.sh
cd "$(mktemp -d)" || exit
SMIS=20
ROW='%-24s %10s %10s %9s %10s\n'

counted()
{
	awk -F, -v name="$1" '$3 == name { print $1 }' counts
}

# within VALUE TRUTH ERROR
within()
{
	echo "$1 is not within $3 of $2"
	[ "$1" -ge $(($2 - $3)) ] && [ "$1" -le $(($2 + $3)) ]
}

# measure CASE busy|idle COUNT CYCLES [WRAPPER...]: sets $truth.
measure()
{
	local name="$1" load="$2" count="$3" cycles="$4"

	shift 4
	truth=$(machine get smm.cycles 0)
	"$@" perf stat --smi-cost --no-metric-only --no-scale -C 0 -x, -o counts \
		-e smm/smi_count/,smm/smm_cycles/,smm/residual_cycles/ \
		"$work" "$load" "$count" "$cycles"
	truth=$(($(machine get smm.cycles 0) - truth))

	# shellcheck disable=SC2059
	printf "$ROW" "$name" "$truth" "$(counted smm/smm_cycles/)" \
		"$(counted smm/residual_cycles/)" \
		$(($(counted msr/aperf/) - $(counted cycles))) >>table
	ktap_equal "$name: the count is exact" "$count" "$(counted smm/smi_count/)"
	ktap_check "$name: the truth lies within the reported error" \
		within "$(counted smm/smm_cycles/)" "$truth" "$(counted smm/residual_cycles/)"
}

measure_closely()
{
	measure "$@"
	ktap_check "$1: smm_cycles is within 1%" \
		within "$(counted smm/smm_cycles/)" "$truth" $((truth / 100))
}

sampled()
{
	without_kallsyms perf record -q -B -N --no-bpf-event -C 0 -e cycles -c 300000 \
		-o data "$@"
}

test_record()
{
	without_kallsyms perf record -q -B -N --no-bpf-event -C 0 -e 'pmuext:smi*' -o data \
		"$work" busy $SMIS 300000
	without_kallsyms perf script -i data -F trace >records
	ktap_equal "perf record has each SMI, with its 1 ms to within 1%" $SMIS \
		"$(grep -cE 'count=1 duration_ns=(99[0-9]{4}|100[0-9]{4}) .*fault=none' records)"
}

ktap_check "insmod succeeds" module_load || ktap_finish
# shellcheck disable=SC2059
printf "$ROW" "emulated cycles in SMM" truth smm_cycles residual --smi-cost >table
measure_closely "busy" busy $SMIS 100000
measure_closely "idle" idle $SMIS 100000
measure "beside perf record" busy $SMIS 100000 sampled
measure_closely "no SMI, perf record" busy 0 100000 sampled
ktap_diag "$(cat table)"
test_record
ktap_check "rmmod succeeds" module_unload
ktap_finish
