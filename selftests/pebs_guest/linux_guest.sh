#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's kernel and perf, under Debian's QEMU, lose all their PEBS samples to
# one pinned host counter, and keep them with pmuext.  linux_guest_scenes.sh
# records inside the machine, and this judges the recordings.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

WORK=$BUILD/selftests/pebs_guest/linux_guest_work
PERIOD=1009
# Unequal, so that samples at the wrong one of the two places would show.
LOOP_SAMPLES=300
CHASE_SAMPLES=200

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

record_scenes()
{
	"$TOP/selftests/machine/run" -n -t 3000 -d pebs_guest -g "${KERNEL:-6.12}" \
		-i "$WORK" -o . -- ./linux_guest_scenes.sh "$PERIOD" \
		$((LOOP_SAMPLES * PERIOD)) $((CHASE_SAMPLES * PERIOD))
}

decode()
{
	perf script -i "$1.data" --symfs root -F ip,sym >"$1.samples"
}

# Sets $total, $in_loop and $in_chase.  Only a precise sample is at the loop's
# load: an interrupt would come after it.
count_samples()
{
	ktap_check "$1: perf reads the guest's recording" decode "$1"
	read -r total in_loop in_chase < <(awk -v load="$load_address" '
		$1 "" == load && $2 ~ /^loop_(run|load)$/ { loop++ }
		$2 == "chase" { chase++ }
		END { print NR, loop + 0, chase + 0 }' "$1.samples")
	ktap_diag "$1: $total samples (emulated), $in_loop at loop_load, $in_chase in chase"
	ktap_equal "$1: it has a sample for each record that the hardware wrote" \
		"$(<"$1.records")" "$total"
}

# within_1_percent COUNT OF
within_1_percent()
{
	(($2 > 0 && $1 * 100 >= $2 * 99 && $1 * 100 <= $2 * 101))
}

# The fields are the count, its unit, the event, its time and its share of time.
host_counted_throughout()
{
	cat "$1.host"
	grep -Eq '^[1-9][0-9]*,,r81d0:D,[0-9]+,100\.00,' "$1.host"
}

load_address=$(nm "$WORK" | sed -n 's/^0*\(.*\) T loop_load$/\1/p')
install -D "$WORK" "root/pmuext/in/${WORK##*/}"
ktap_check "the guest boots and records, with no warning in either kernel" \
	record_scenes || ktap_finish
ktap_match "its kernel finds PEBS" 'Performance Events: PEBS fmt' \
	"$(grep -F 'Performance Events' guest.log)"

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
