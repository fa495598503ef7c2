#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's kernel and perf, under Debian's QEMU, lose all their PEBS samples to
# one pinned host counter, and keep them with pmuext.  linux_guest_scenes.sh
# records inside the machine, and this judges the recordings.
# shellcheck source=selftests/pebs_guest/linux_guest_judge.sh
. ./linux_guest_judge.sh

# The fields are the count, its unit, the event, its time and its share of time.
host_counted_throughout()
{
	cat "$1.host"
	grep -Eq '^[1-9][0-9]*,,r81d0:D,[0-9]+,100\.00,' "$1.host"
}

record_scenes icelake pebs_guest || ktap_finish

count_samples idle
idle_total=$total idle_loop=$in_loop idle_chase=$in_chase
ktap_check "idle: the loop has a sample in each period" \
	within_1_percent "$in_loop" $LOOP_SAMPLES
ktap_check "idle: so has the chase" within_1_percent "$in_chase" $CHASE_SAMPLES

count_samples stock
ktap_equal "stock: beside a pinned host counter, there are no samples" 0 "$total"

count_samples insmod
ktap_equal "insmod: a running perf record has none from before" 0 "$in_loop"
ktap_check "insmod: and 99% of those from after" \
	within_1_percent "$in_chase" "$idle_chase"
ktap_check "insmod: the host's counter never stops" host_counted_throughout stock

count_samples loaded
ktap_check "loaded: 99% of the idle host's samples" \
	within_1_percent "$total" "$idle_total"
ktap_check "loaded: 99% of those at the loop's load" \
	within_1_percent "$in_loop" "$idle_loop"
ktap_check "loaded: 99% of those in the chase" \
	within_1_percent "$in_chase" "$idle_chase"
ktap_check "loaded: the host's counter never stops" host_counted_throughout loaded
ktap_equal "loaded: pmuext guests finds the VM, and that its PEBS worked" '[["web",1,1]]' \
	"$(jq -c '[.vms[] | [.name, .vcpus, .pebs.active_share]]' guests.json)"

ktap_finish
