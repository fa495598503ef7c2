# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Running a directory's linux_guest_scenes.sh, and reading what its guest recorded.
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

run_scenes()
{
	"$TOP/selftests/machine/run" -n -t 3000 -p "$1" -d "$2" -g "${KERNEL:-6.12}" \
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

# record_scenes PROFILE DIRECTORY
record_scenes()
{
	load_address=$(nm "$WORK" | sed -n 's/^0*\(.*\) T loop_load$/\1/p')
	install -D "$WORK" "root/pmuext/in/${WORK##*/}"
	ktap_check "the guest boots and records, with no warning in either kernel" \
		run_scenes "$@" || return
	ktap_match "its kernel finds PEBS" 'Performance Events: PEBS fmt[3-9]' \
		"$(grep -F 'Performance Events' guest.log)"
}
