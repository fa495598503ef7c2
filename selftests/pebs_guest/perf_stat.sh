#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Stock perf shows a guest's loss in observe mode, and none in dedicate mode.
. ../lib/ktap.sh
. ../lib/module.sh

vms=

stop_vms()
{
	for vm in $vms; do
		kill "$vm"
		wait "$vm"
	done 2>/dev/null
	vms=
}

clean_up()
{
	stop_vms
	module_unload
	[ "$had_kvm" = yes ] || modprobe -r kvm_intel
	rm -r "$scratch"
}

# start_vm COUNTER: leaves its process ID in $vm, once the guest is sampling.
start_vm()
{
	local state

	./run_guest "$1" >"$scratch/state" &
	vm=$!
	vms="$vms $vm"
	read -r state <"$scratch/state"
	[ "$state" = running ] && return
	ktap_fail "a guest samples on counter $1" "$state"
	ktap_finish
}

# measure TARGET...: sets $wanted, $active and $lost.
measure()
{
	perf stat -x, -o "$scratch/counts" "$@" -e pebs_guest/wanted/ \
		-e pebs_guest/active/ -e pebs_guest/lost_cross_mapped/ sleep 0.2
	wanted=$(count_of wanted)
	active=$(count_of active)
	lost=$(count_of lost_cross_mapped)
	ktap_diag "perf stat $*: wanted $wanted, active $active, lost $lost"
}

count_of()
{
	grep -F ",pebs_guest/$1/," "$scratch/counts" | cut -d, -f1
}

# The guests run while perf starts its events one by one, so the counts need
# not add up exactly.  losses.c checks that they do when read at one moment.
some_and_none()
{
	[ "$wanted" -gt 0 ] && [ "$1" -gt 0 ] && [ "$2" -eq 0 ]
}

! module_loaded || ktap_skip_all "pmuext is already loaded: rmmod it first"
had_kvm=no
[ ! -d /sys/module/kvm_intel ] || had_kvm=yes
scratch=$(mktemp -d) || exit
trap clean_up EXIT
mkfifo "$scratch/state"
modprobe kvm_intel
ktap_check "the module loads" module_load || ktap_finish

echo observe >"$PMUEXT_SYSFS/pebs_guest/mode"
start_vm 2
cross_mapped=$vm
measure -a
ktap_check "observe: lost_cross_mapped shows the loss" \
	some_and_none "$lost" "$active"

start_vm 0
measure -p "$vm"
ktap_check "-p picks the VM that has PEBS" some_and_none "$active" "$lost"
measure -p "$cross_mapped"
ktap_check "-p picks the VM that lost it" some_and_none "$lost" "$active"
stop_vms

echo dedicate >"$PMUEXT_SYSFS/pebs_guest/mode"
start_vm 2
measure -a
ktap_check "dedicate: lost_cross_mapped is 0" some_and_none "$active" "$lost"

ktap_finish
