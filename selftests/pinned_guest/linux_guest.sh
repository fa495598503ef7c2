#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's kernel and perf, under Debian's QEMU on a Skylake server, get precise
# samples once they are allowed, and again after all their mappings were lost.
# shellcheck source=selftests/pebs_guest/linux_guest_judge.sh
. ../pebs_guest/linux_guest_judge.sh

losses()
{
	cut -d ' ' -f 6 "$1.state"
}

record_scenes skylake pinned_guest || ktap_finish

count_samples denied
ktap_equal "denied: there are no samples" 0 "$total"

for scene in allowed remapped; do
	count_samples $scene
	ktap_check "$scene: the loop has a sample in each period" \
		within_1_percent "$in_loop" $LOOP_SAMPLES
	ktap_check "$scene: so has the chase" within_1_percent "$in_chase" $CHASE_SAMPLES
done
ktap_equal "check finds every precondition met" true "$(jq .ready check.json)"
ktap_check "the mapping was lost in between" test "$(losses remapped)" -gt "$(losses allowed)"
ktap_finish
