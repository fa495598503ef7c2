#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# linux_guest_scenes.sh PERIOD IN_LOOP IN_CHASE: the half of linux_guest.sh that
# runs inside the machine.  Beside each scene's recording, /pmuext/out gets
# SCENE.state, the VM's line in the file "processes".
set -eu
. ../lib/module.sh
. ../lib/linux_guest_record.sh

PROCESSES=$PMUEXT_SYSFS/pebs_guest/pinned/processes

# The mapping is filled only while a vCPU runs.
wait_until_whole()
{
	for _ in $(seq 100); do
		guest run "timeout 0.5 sh -c 'while :; do :; done'" 2>/dev/null || :
		if grep ' none$' $PROCESSES >"$OUT/$1.state"; then
			return
		fi
	done
	cat $PROCESSES
	return 1
}

rmmod kvm_intel
module_load pinned_guest_pebs=1 intel_pt=0 freeze_smi=0
guest start -overcommit mem-lock=on -m 192
guest run dmesg >$OUT/guest.log
scene denied record

pmuext pinned allow "$(guest pid)"
wait_until_whole allowed
pmuext pinned check --json "$(guest pid)" >$OUT/check.json
scene allowed record

# KVM drops all of its tables whenever this changes.
echo force >/sys/module/kvm/parameters/nx_huge_pages
echo off >/sys/module/kvm/parameters/nx_huge_pages
wait_until_whole remapped
scene remapped record

guest stop
module_unload
