#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# trace.sh stock|beside|direct CASE...: what perf records from that driver
# decodes, in perf and in libipt, to the branches that the model executed.
driver=$1
shift
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/pt_decode/outside.sh
. ./outside.sh
set -o pipefail

EVERYTHING="migrate threads signals returns fork exec migrate signals"
USER_EVENT="-e intel_pt//u"
FILTERS="--filter 'filter odd @ workload, filter rare @ workload'"
# PAD packets after each branch, for much trace from a log of a bearable size.
FLOOD_PADDING=48

check()
{
	ktap_check "$name: $1" "${@:2}"
}

# Leaves the raw traces, and perf's branches in the file "perf".
unpack()
{
	rm -f aux.* sample.*
	ktap_equal "$name: the event is of the $1 PMU" \
		"$(cut -d ' ' -f 1 "facts.$2")" "$(extract_aux "$data")" || return
	check "the $1 driver made the trace" made_by "$1" "$2"
	check "perf decodes it with no error" decode_with_perf
}

decode_with_perf()
{
	perf_decode "${data%/data}" "$fields" >perf
}

# record ARGUMENTS [PREPARATION]: for perf record, and commands to run before.
record()
{
	check "perf records" in_machine "${2:-}
		record 1 $1" && unpack "$driver" 1
}

# These take a comparison, a CPU, and the file "expected".
perf_agrees()
{
	taken_only <expected | $view >expected.perf &&
		perf_branches "$2" | $view >decoded.perf &&
		$1 expected.perf decoded.perf
}

libipt_agrees()
{
	$view <expected >expected.libipt &&
		ipt_branches "aux.$2" "${images[@]}" | $view >decoded.libipt &&
		$1 expected.libipt decoded.libipt
}

# compare COMPARISON [NAME=VALUE]...: each CPU's trace, with its part of the log.
compare()
{
	local cpu

	for cpu in $cpus; do
		log_branches "$log" visible="$USER_SPACE" cpu="$cpu" "${@:2}" >expected
		ktap_diag "CPU $cpu: $(wc -l <expected) branches in the log"
		check "CPU $cpu: perf agrees with the log" perf_agrees "$1" "$cpu"
		check "CPU $cpu: so does libipt" libipt_agrees "$1" "$cpu"
	done
}

# The kernel's clock dates the first exec and the last exit.
times_are_sane()
{
	local first last

	perf_script "$data" --no-itrace --ns -F time --show-task-events >tasks || return
	first=$(awk -F : '/COMM exec: workload/ { print $1; exit }' tasks)
	last=$(awk -F : '/RECORD_EXIT/ { time = $1 } END { print time }' tasks)
	awk -v first="$first" -v last="$last" '
		function fail(why) { print why ": " $0; failed = 1; exit }
		$2 < first || $2 > last	{ fail("not within " first " to " last) }
		$2 < latest[$1]		{ fail("back from " latest[$1]) }
		NR == 1			{ start = $2 }
					{ latest[$1] = end = $2 }
		END {
			print start " to " end ", of " first " to " last
			exit failed || start - first > 0.4 * (last - first) ||
			     last - end > 0.2 * (last - first)
		}' perf
}

# has_packets yes|no NAME
has_packets()
{
	local count

	count=$(perf_script "$data" -D | grep -c " $2 0x")
	echo "$count $2 packets"
	if [ "$1" = yes ]; then
		((count > 0))
	else
		((count == 0))
	fi
}

# whole_trace TERMS [SCENES]
whole_trace()
{
	record "-e intel_pt/$1/u ./workload ${2:-$EVERYTHING}" || return
	compare same_branches
	check "time goes forwards, from the exec to the exit" times_are_sane
}

case_default()
{
	whole_trace ''
}

case_cyc()
{
	whole_trace cyc,cyc_thresh=1 && check "it has CYC packets" has_packets yes CYC
}

case_mtc()
{
	whole_trace mtc_period=0 && check "it has MTC packets" has_packets yes MTC
}

case_psb()
{
	whole_trace psb_period=0 &&
		check "it has a PSB every 2 KiB" test "$(perf_script "$data" -D | grep -c ' PSB$')" \
			-ge $(($(cat aux.* | wc -c) / 2200))
}

case_noretcomp()
{
	whole_trace noretcomp &&
		check "each return has a packet" test "$(perf_script "$data" -D | grep -c ' TIP ')" \
			-ge "$(grep -c ' return ' "$log")"
}

case_wrap()
{
	record "$USER_EVENT -m ,8 ./workload long" || return
	compare same_branches
	check "the buffer wrapped" test "$(wc -c <aux.1)" -gt $((3 * 8 * 4096))
}

filtered()
{
	compare same_branches visible="$(range_of odd),$(range_of rare)"
}

case_filter()
{
	record "$USER_EVENT $FILTERS ./workload $EVERYTHING" && filtered
}

case_stop()
{
	record "$USER_EVENT --filter 'tracestop stop_here @ workload' ./workload migrate stop" &&
		compare same_branches until="$(address_of stop_here)"
}

# A trace that is joined at a PSB has a beginning which the log does not.
case_snapshot()
{
	local view=without_edges

	record "-e intel_pt/psb_period=0/u --snapshot=e -m ,4 ./workload long" || return
	compare ends_with
	check "it holds the last 16 KiB" test "$(cat aux.* | wc -c)" -eq $((2 * 4 * 4096))
}

# Each sample holds the branches that led to it.  They lie too far apart to
# overlap, so perf shows the same as libipt does for one after the other.
samples_agree()
{
	local sample

	: >expected.perf
	for sample in "sample.$1".*; do
		ipt_branches "$sample" "${images[@]}" >piece &&
			holds_piece expected piece || return
		[ "$(tail -n 1 piece)" = "${sample##*.} 0" ] ||
			{ echo "$sample ends with $(tail -n 1 piece)"; return 1; }
		taken_only <piece | without_edges >>expected.perf
	done
	perf_branches "$1" | without_edges >decoded.perf
	same_branches expected.perf decoded.perf
}

case_sample()
{
	local cpu

	record "--aux-sample=4096 --sample-cpu -e '{intel_pt/psb_period=0/,instructions/period=150000/}:u' \
		./workload long" || return
	for cpu in $cpus; do
		log_branches "$log" visible="$USER_SPACE" cpu="$cpu" >expected
		check "CPU $cpu: both decoders agree on $(echo "sample.$cpu".* | wc -w) samples" \
			samples_agree "$cpu"
	done
}

# main_thread TERMS: it alone is traced, in one buffer that follows it.
main_thread()
{
	local fields=''

	record "-e intel_pt/$1/u --per-thread ./workload migrate threads signals exec migrate" ||
		return
	log_branches "$log" visible="$USER_SPACE" stack=7f0000000000-800000000000 >expected
	check "perf agrees with the thread's branches" perf_agrees same_branches -
	check "libipt agrees" libipt_agrees same_branches "$(echo aux.thread.* | cut -d . -f 2-)"
}

case_thread()
{
	main_thread ''
}

# Without MTC, perf cannot date the trace of a CPU well enough to find its code.
case_timeless()
{
	main_thread mtc=0,tsc=0 || return
	check "it has no MTC packet" has_packets no MTC
	check "it has no TSC packet" has_packets no TSC
}

case_cpu()
{
	local cpus=1

	record "$USER_EVENT -C 1 ./workload cgroup $EVERYTHING" keep_to_cpu_0 &&
		compare same_branches
}

case_cgroup()
{
	record "$USER_EVENT -a -G traced ./workload migrate cgroup $EVERYTHING" make_cgroup &&
		compare same_branches after="$(address_of joined_cgroup)"
}

case_unprivileged()
{
	record "$USER_EVENT ./workload $EVERYTHING" unprivileged && compare same_branches
}

# kernel_trace PREPARATION
kernel_trace()
{
	local view=without_edges data=perf.1/data pages=64
	local images=("$WORKLOAD" perf.1/kcore_dir/kcore)

	[ "${KERNEL:-}" != debug ] || pages=1024
	record "-e intel_pt// -m 16,$pages --kcore ./workload migrate signals" "log_kernel; $1" &&
		compare same_branches visible=
}

case_kernel()
{
	kernel_trace abridge_kallsyms
}

# Minutes slower, but perf gets the symbols by which it follows context switches.
case_kernel_symbols()
{
	kernel_trace :
}

# The built-in driver skips writing an address that it believes the MSR to hold.
case_in_turn()
{
	local ours="--filter 'filter even @ workload, filter on_signal @ workload'"
	local scenes="./workload migrate signals" turn data log

	check "perf records three times" in_machine "
		use stock; record 1 $USER_EVENT $FILTERS $scenes
		use $driver; record 2 $USER_EVENT $ours $scenes
		use stock; record 3 $USER_EVENT $FILTERS $scenes" || return
	for turn in 1 2 3; do
		name="turn $turn" data=perf.$turn log=branches.$turn
		if ((turn == 2)); then
			unpack "$driver" 2 && compare same_branches \
				visible="$(range_of even),$(range_of on_signal)"
		else
			unpack stock "$turn" && filtered
		fi
	done
}

# flood TERMS SCENES [PREPARATION]: perf shares CPU 0 with a workload in real time.
flood()
{
	local preparation="keep_to_cpu_0; machine set pt.padding $FLOOD_PADDING; ${3:-}"

	check "perf records" in_machine "$preparation
		record 1 -e intel_pt/$1/u -m ,16 ./workload $2"
}

# flood_is_whole SCENES [PREPARATION]
flood_is_whole()
{
	local terms=lossless size

	# That kernel takes ten times as long to give a thread its wait, and MTC packets go on.
	[ "${KERNEL:-}" != debug ] || terms=lossless,mtc_period=6
	flood "$terms" "$@" && unpack "$driver" 1 || return
	size=$(wc -c <aux.0)
	check "CPU 0 made $((size >> 16)) times its buffer" test "$size" -ge $((50 << 16))
	compare same_branches
}

case_flood()
{
	flood '' flood || return
	check "data is lost" grep -q 'PERF_RECORD_AUX .*\[T\]' <(perf_script "$data" -D 2>&1)
}

case_lossless()
{
	local cpus=0

	flood_is_whole flood
}

# The PMI comes about 10 KiB late.
case_lossless_threads()
{
	flood_is_whole "cgroup flood_threads" "machine set pmi.skid 2000"
}

# The log tells the process from its twin by the CR3 with which it left its wait.
case_cr3()
{
	local released tables

	check "perf records" in_machine "record_one_of_two 1" && unpack "$driver" 1 || return
	released=$(address_of released)
	tables=$(awk -v at="$released" '$4 == at { print substr($5, 1, length($5) - 3); exit }' "$log")
	awk -v tables="$tables" 'substr($5, 1, length($5) - 3) == tables' "$log" >own
	check "the twin ran too" test "$(wc -l <own)" -lt $(($(wc -l <"$log") / 2))
	log=own compare same_branches
}

case_cr3_pti()
{
	profile=pti case_cr3
	check "the page tables were isolated" grep -qw pti cpuinfo
}

# What a case may override.
data=perf.1 log=branches.1 cpus="0 1" view=cat fields=cpu,time, images=("$WORKLOAD")

for name; do
	mkdir "$scratch/$name" && cd "$scratch/$name" || exit
	"case_$name" || ((ktap_failures)) || ktap_fail "$name: runs to its end"
done
ktap_finish
