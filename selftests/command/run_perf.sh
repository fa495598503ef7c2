#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Without privileges, the perf tool records from our PMU through pmuext run.
# shellcheck shell=dash
. ./common.sh

pmuext=$(command -v pmuext)
paranoid=$(sysctl -n kernel.perf_event_paranoid)
work=$(mktemp -d)
chown nobody "$work"
export HOME="$work"

# record FILE [PREFIX...]
record()
{
	local file="$work/$1"

	shift
	as_nobody "$@" perf record -q -N -e intel_pt//u -o "$file" true
}

# What perf learnt from sysfs, but for the PMUs, and the type of its event.
topology()
{
	as_nobody perf report -I --header-only -i "$work/$1" |
		grep -E '^# (nrcpus|sibling|CPU|node|cpu pmu| +L[0-9]|memory| +[0-9]+ \[)' |
		sed 's/free = .*//'
}

traced_type()
{
	as_nobody perf evlist -v -i "$work/$1" |
		sed -n 's/^intel_pt[^ ]* type: \([0-9]*\).*/\1/p'
}

load_intel_pt
# Debian's default admits nobody but root.
sysctl -qw kernel.perf_event_paranoid=2

ktap_check "perf records by itself" record stock
ktap_check "perf records under pmuext run" record ours "$pmuext" run --
ktap_equal "by itself it used the built-in PMU" \
	"$(cat /sys/$PMUS/intel_pt/type)" "$(traced_type stock)"
ktap_equal "under pmuext run it used ours" "$our_type" "$(traced_type ours)"

expected=$(topology stock)
ktap_match "perf reads the topology" '^# sibling' "$expected"
ktap_equal "and finds the same in the tree" "$expected" "$(topology ours)"

decoded=$(as_nobody perf script -i "$work/ours" --itrace=i10000ie -F comm,ip 2>&1)
ktap_match "the trace decodes" '^ *true +[0-9a-f]+$' "$decoded"

sysctl -qw kernel.perf_event_paranoid="$paranoid"
module_unload
rm -r "$work"
ktap_finish
