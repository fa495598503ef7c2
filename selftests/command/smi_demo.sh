#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The histogram of pmuext smi, beside what the emulated firmware really took.
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh
# shellcheck source=selftests/command/smi_judge.sh
. ./smi_judge.sh

play smi icelake demo || exit

echo "Firmware steals time from both CPUs (Linux $(<"$out/release"), emulated)"
echo
echo "\$ pmuext smi -- ./smi_raise.sh ..."
cat "$out"/demo.{out,err}
echo

for cpu in 0 1; do
	read -r count us < <(truth_of demo | jq -r ".[$cpu] | \"\(.count) \(.ns / 1000 | round)\"")
	awk -v cpu=$cpu -v count="$count" -v us="$us" '
		$1 == cpu && $2 == count && $3 > us * 0.99 && $3 < us * 1.01 { right = 1 }
		END { exit !right }' "$out/demo.out" ||
		die "WRONG: CPU $cpu spent $us us in $count SMIs"
	echo "CPU $cpu really spent $us us in $count SMIs."
done
