#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The debug kernel reports planted bugs, and each report fails a run.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

load_with()
{
	../machine/run -n -k debug -d safety -i "$scratch/planted.ko" -- \
		insmod /pmuext/in/planted.ko bug="$1" 2>&1
	echo "status $?"
}

# check_caught BUG REGEX
check_caught()
{
	local output

	output=$(load_with "$1")
	ktap_match "$1 is reported" "$2" "$output"
	ktap_match "and fails the run" '^status 125$' "$output"
}

cp planted/* "$scratch"
ktap_check "the module builds" \
	make -s -C "$(../machine/kernel debug)/build" M="$scratch" W=1 KCFLAGS=-Werror modules ||
	ktap_finish

ktap_match "with no bug, the run passes" '^status 0$' "$(load_with none)"
check_caught use_after_free 'KASAN: slab-use-after-free in planted_init'
check_caught lock_inversion 'possible circular locking dependency'
check_caught sleep_in_atomic 'sleeping function called from invalid context'
ktap_match "a leak is found" '^not ok .*kmemleak' \
	"$(../machine/run -n -k debug -d safety -i "$scratch/planted.ko" -- \
		sh -c 'insmod /pmuext/in/planted.ko bug=leak && ./leak_scan' 2>&1)"
ktap_check "when ftrace has shut down, the module stays rather than leave its hooks" \
	../machine/run -n -k debug -d safety -i "$scratch/planted.ko" -- ./dead_ftrace.sh unload

../machine/run -n -x -k debug -d safety -i "$scratch/planted.ko" -o "$scratch" -- \
	./dead_ftrace.sh panic >/dev/null 2>&1
ktap_equal "and a flight recorder that has been turned off keeps out of a panic" \
	"Kernel panic - not syncing: sysrq triggered crash" \
	"$(grep -Eo -m 1 '(BUG:|Oops|Kernel panic)[ -~]*' "$scratch/console.log")"
ktap_finish
