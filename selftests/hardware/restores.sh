#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# restores.sh SCENE...: however a run ends, the machine is as it was found.
# shellcheck shell=dash disable=SC2016
. ./common.sh

# A test with a module of its own, and a descendant that has left its session.
STUCK='insmod "$PMUEXT_KO"; setsid sleep 1000 & touch /run/stuck; '

state()
{
	cut -d' ' -f1 /proc/modules
	cat /sys/devices/system/cpu/online /proc/self/mounts \
		/sys/bus/event_source/devices/cpu/freeze_on_smi
	cat "$PMUEXT_SYSFS/pebs_guest/mode" "$PMUEXT_SYSFS/intel_pt/flight_recorder" 2>/dev/null
	ls /sys/bus/event_source/devices /tmp /run/*.lock 2>/dev/null
	pidof sleep pmuext-test-hardware
}

is_as_found()
{
	[ "$(state)" = "$found" ]
}

check_as_found()
{
	ktap_equal "$1: the machine is as it was found" "$found" "$(state)"
}

# It waits for an SMI that never comes.
start_waiting()
{
	start_check --smi-wait 1000 smi-freeze smi-count
	await has_begun smi-freeze
}

scene_interrupt()
{
	start_waiting
	ktap_check "the module is loaded for the run" module_loaded
	ktap_match "a second run is refused" '^2 .*another hardware check' \
		"$(message=$("$CHECK" 2>&1); echo "$? $message")"
	kill -INT "$pid"
	finish_check
	ktap_equal "SIGINT ends it" 130 "$status"
	check_as_found SIGINT
	check_skip smi-count interrupted
	ktap_equal "the report is complete" "load restore 1..4" \
		"$(results pass) $(grep '^1\.\.' "$REPORT")"
}

scene_kill()
{
	local worker

	start_waiting
	kill -KILL "$pid"
	finish_check
	await is_as_found
	check_as_found SIGKILL

	start_waiting
	read -r worker <"/proc/$pid/task/$pid/children"
	kill -KILL "$worker"
	finish_check
	ktap_equal "the death of the worker is trouble" 2 "$status"
	check_as_found "SIGKILL for the worker"
}

scene_hang()
{
	replace_selftest pebs_guest/interface "$STUCK sleep 1000"
	run_check --timeout 1 --smi-wait 0 pebs_guest/interface
	check_failures "a test that hangs fails" pebs_guest/interface
	ktap_check "it had got as far as the hang" rm /run/stuck
	check_as_found "a hang"
}

scene_crash()
{
	replace_selftest pebs_guest/interface "$STUCK"'echo ok 1; touch /tmp/litter
		mount -t tmpfs none /root; echo 0 >/sys/devices/system/cpu/cpu1/online; kill -SEGV $$'
	replace_selftest core/escape 'echo 1..0'
	run_check --hotplug 1 pebs_guest/interface core/escape
	check_failures "a test that crashes fails, as does one that checks nothing" \
		core/escape pebs_guest/interface
	ktap_match "it had got as far as the crash" 'died of signal 11' "$(cat "$REPORT")"
	check_as_found "a crash"
}

scene_loaded()
{
	local inode

	module_load flight_recorder=1
	echo observe >"$PMUEXT_SYSFS/pebs_guest/mode"
	echo 0 >"$PMUEXT_SYSFS/freeze_smi/freeze_on_smi"
	found=$(state) inode=$(stat -c %i /sys/module/pmuext)
	run_check pebs-period 'pt-*' 'smi-*' 'kernel-*' pebs_guest/interface
	check_failures "with an administrator's settings, nothing fails"
	check_as_found "a loaded module"
	ktap_equal "it was never unloaded" "$inode" "$(stat -c %i /sys/module/pmuext)"
	check_skip pt-psb 'flight recorder'
	check_skip smi-freeze 'freeze_on_smi'
	check_skip pebs_guest/interface 'loaded already'
}

found=$(state)
play "$@"
