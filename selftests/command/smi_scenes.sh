#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# smi_scenes.sh DIRECTORY intel|amd|demo: run pmuext smi in one situation after
# another, and save what it says beside the model's truth, for smi.sh to judge.
# shellcheck shell=dash disable=SC2016
set -e
. ./scenes.sh

NS_PER_TICK=5
KNOB=$PMUEXT_SYSFS/freeze_smi/freeze_on_smi
CPU1=/sys/devices/system/cpu/cpu1/online

truth()
{
	for cpu in 0 1; do
		printf '{"count": %s, "ns": %s}\n' "$(machine get smi.count $cpu)" \
			$(($(machine get smm.ref_cycles $cpu) * NS_PER_TICK))
	done
}

# scene NAME COMMAND...: with the truth before and after.
scene()
{
	truth >"$out/$1.truth"
	capture "$@"
	truth >>"$out/$1.truth"
}

# Without a command, it says on standard error when it has begun.
until_signal()
{
	mkfifo /tmp/ready
	pmuext smi --json 2>/tmp/ready &
	read -r _ </tmp/ready
	rm /tmp/ready
	./smi_raise.sh 1:2:300
	kill "-$1" $!
	wait $!
}

as_a_command()
{
	scene interrupted until_signal INT
	scene terminated until_signal TERM
	capture exited sh -c 'ulimit -Sn 8; pmuext smi sh -c "ulimit -Sn; exit 42"'
	capture killed pmuext smi --json sh -c 'kill $PPID; exec sleep 5'
	capture nobody su -s /bin/sh nobody -c "$(command -v pmuext) smi echo ran"
	capture idle pmuext smi --json sh -c \
		'for seconds in 0 1 0; do machine get all.instructions; sleep $seconds; done >&2'
}

with_trouble()
{
	local clear_knob="./smi_raise.sh 1:2:300; echo 0 >$KNOB; ./smi_raise.sh 1:3:300"

	scene merged env GAP_MS=0 pmuext smi --json ./smi_raise.sh 1:3:300
	scene lost env GAP_MS=5 pmuext smi --json sh -c \
		'kill -STOP $PPID; ./smi_raise.sh 1:720:100; kill -CONT $PPID; ./smi_raise.sh 1:9:200'
	scene cleared pmuext smi --json sh -c "$clear_knob"

	scene knob_off pmuext smi --json ./smi_raise.sh 0:1:300 1:2:300
	capture knob_off_text pmuext smi ./smi_raise.sh 1:2:300
	capture knob_after cat $KNOB $PMUEXT_SYSFS/freeze_smi/frozen_cpus
	advice knob_off_advice
	echo 1 >$KNOB
	capture trouble_text pmuext smi sh -c "GAP_MS=0 ./smi_raise.sh 1:3:300; $clear_knob"
	echo 1 >$KNOB

	machine set pmu.debugctl 0 1
	scene thawed pmuext smi --json ./smi_raise.sh 0:1:300 1:2:300
	advice thawed_advice
	echo 1 >$KNOB

	scene no_tracefs unshare -m sh -c \
		'umount /sys/kernel/tracing; pmuext smi --json ./smi_raise.sh 1:2:300'
}

with_hotplug()
{
	scene unplugged pmuext smi --json sh -c \
		"./smi_raise.sh 1:2:300; echo 0 >$CPU1; ./smi_raise.sh 0:1:300"
	capture offline pmuext smi --json true
	capture offline_text pmuext smi true
	echo 1 >$CPU1
}

play_intel()
{
	capture unloaded pmuext smi echo ran
	advice unloaded_advice
	module_load_only freeze_smi
	advice working_advice
	scene spread pmuext smi --json ./smi_raise.sh 0:3:400 1:2:700 0:1:3000
	capture spread_text pmuext smi ./smi_raise.sh 0:4:400 0:1:1500
	as_a_command
	with_trouble
	with_hotplug
	module_unload

	echo 0 >/sys/bus/event_source/devices/cpu/freeze_on_smi
	advice built_in_off_advice
	machine set smi.no_freeze 1
	count_only
}

count_only()
{
	module_load_only freeze_smi
	scene count_only pmuext smi --json ./smi_raise.sh 0:1:300 1:2:300
	advice count_only_advice
	module_unload
}

play_amd()
{
	advice unloaded_advice
	count_only
}

play_demo()
{
	uname -r >"$out/release"
	module_load_only freeze_smi
	scene demo pmuext smi -- ./smi_raise.sh 0:14:350 0:22:700 0:6:1400 0:1:4500 1:9:400 1:3:800
}

"play_$2"
