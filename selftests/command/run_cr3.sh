#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Which words pmuext run --cr3 changes, and when it runs nothing.
# shellcheck shell=dash
. ./common.sh

# check_fill WORD EXPECTED: @ stands for the term.
check_fill()
{
	ktap_equal "'$1' becomes '$2'" "$(echo "$2" | sed "s/@/$term/g") intel_pt/$term/" \
		"$(pmuext run --cr3 $$ -- printf '%s %s' "$1" intel_pt//)"
}

# check_refusal REGEX COMMAND...
check_refusal()
{
	local reason="$1" output

	shift
	output=$("$@" 2>&1) && output="it ran"
	ktap_match "refused: $reason" "^pmuext: .*$reason" "$output"
}

load_intel_pt
term=cr3_pid=$$

check_fill intel_pt//u intel_pt/@/u
check_fill intel_pt/cyc,mtc=0/u intel_pt/cyc,mtc=0,@/u
check_fill -aeintel_pt//u -aeintel_pt/@/u
check_fill --event=cycles,intel_pt//u --event=cycles,intel_pt/@/u
check_fill '{intel_pt//,branches}:u' '{intel_pt/@/,branches}:u'
check_fill 'a -e intel_pt//u; b -e intel_pt//u' 'a -e intel_pt/@/u; b -e intel_pt/@/u'
for path in /sys/devices/intel_pt/caps/mtc intel_pt/perf.data intel_pt/run/perf.data my_intel_pt//u; do
	check_fill $path $path
done
ktap_equal "a PID may be typed with space around it" "intel_pt/$term/" \
	"$(pmuext run --cr3=" 0$$ " echo intel_pt//)"

check_refusal 'no event such as' pmuext run --cr3 $$ -- true -e cycles
check_refusal 'has that term already' pmuext run --cr3 $$ -- true intel_pt/cr3=1/u
check_refusal 'positive whole number' pmuext run --cr3 bash -- true intel_pt//u
for pid in 2 4000000 2000000000; do
	check_refusal "no process .* $pid" pmuext run --cr3 $pid -- true intel_pt//u
done

module_unload
ktap_finish
