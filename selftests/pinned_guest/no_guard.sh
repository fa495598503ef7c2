#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# no_guard.sh [HAZARD]...
#
# The hazards are real: with a module that ignores the loss of mappings, each
# makes the model end the run.  That module exists only while this runs.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

series=${KERNEL:-6.12}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Every loss of mappings goes through this one function.
leave_guard_out()
{
	local source=pebs/pinned/vm.c

	cp -r "$BUILD/module/$series" "$scratch/module" || return
	sed '/^void pinned_vm_lose(/,/^}/ { /^[{}v]/!d }' "$TOP/$source" >"$scratch/module/$source"
	! cmp -s "$TOP/$source" "$scratch/module/$source"
}

build()
{
	local kernel

	kernel=$(../machine/kernel "$series") &&
		make -s -j"$(nproc)" -C "$kernel/build" M="$scratch/module" modules
}

# After 6.1, KVM keeps a huge page mapped while it splits it for execution.
unmapping_hazards()
{
	local harmless=

	[ "$series" = 6.1 ] || harmless=nx_split
	"$BUILD/selftests/pinned_guest/hazards" --unmapping | grep -vx "$harmless"
}

# A trip before the change would show nothing about the hazard.
trips()
{
	rm -rf "$scratch/out"
	../machine/run -n -x -k "$series" -p skylake -d pinned_guest -o "$scratch/out" \
		-i "$scratch/module/pmuext.ko" -- \
		env PMUEXT_KO=/pmuext/in/pmuext.ko ./hazards "$1" | tee "$scratch/output"
	grep -qx "ok 1 $1: records flow before" "$scratch/output" &&
		grep "^MODEL: .*a guest's PEBS .*EPT" "$scratch/out/console.log"
}

ktap_check "the guard can be left out of the sources" leave_guard_out || ktap_finish
ktap_check "the module builds without it" build || ktap_finish

if (($# == 0)); then
	mapfile -t hazards < <(unmapping_hazards)
	ktap_check "there are hazards to try" test ${#hazards[@]} -gt 0
	set -- "${hazards[@]}"
fi
for hazard; do
	ktap_check "$hazard trips the model" trips "$hazard" &&
		ktap_diag "$(grep ^MODEL: "$scratch/out/console.log")"
done
ktap_finish
