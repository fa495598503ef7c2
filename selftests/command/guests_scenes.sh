#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# guests_scenes.sh DIRECTORY SCENES: run pmuext guests in one situation after
# another, and save what it says, for guests.sh to judge.
# shellcheck shell=dash disable=SC2016
set -e
. ./scenes.sh
. ../lib/perf.sh

MODE=$PMUEXT_SYSFS/pebs_guest/mode
EVENTS=/sys/bus/event_source/devices/pebs_guest/events
CPU1=/sys/devices/system/cpu/cpu1/online
SYS_RT_SIGTIMEDWAIT=128

vms=

# await COMMAND...: until it succeeds, or for 5 seconds of sleep.
await()
{
	local tries=500

	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || { echo "gave up on: $*" >&2; exit 1; }
		usleep 10000
	done
}

# has_lines FILE COUNT
has_lines()
{
	[ "$(wc -l <"$1")" -ge "$2" ]
}

# launch LABEL PROGRAM ARGUMENT...: sets $vm, which is also saved as LABEL.pid.
launch()
{
	local file="$out/$1"

	shift
	: >"$file.said"
	"$@" >>"$file.said" &
	vm=$!
	vms="$vms $vm"
	echo $vm >"$file.pid"
	await test -s "$file.said"
}

# start_vm NAME CPU KIND
start_vm()
{
	launch "$1" ./guest_vm "$2" "$3" -name "$1"
}

# end PID...
end()
{
	kill "$@" 2>/dev/null || true
	wait "$@" 2>/dev/null || true
}

end_vms()
{
	# shellcheck disable=SC2086
	end $vms
	vms=
}

# both_forms SCENE
both_forms()
{
	capture "$1" pmuext guests --json
	capture "$1_text" pmuext guests
}

is_measuring()
{
	local call

	read -r call _ <"/proc/$watcher/syscall"
	[ "$call" = $SYS_RT_SIGTIMEDWAIT ]
}

# start_watching SCENE ARGUMENT...
start_watching()
{
	watched=$out/$1
	shift
	pmuext guests "$@" >"$watched.out" 2>"$watched.err" &
	watcher=$!
	await is_measuring
}

# stop_watching SIGNAL
stop_watching()
{
	local status=0

	kill "-$1" "$watcher"
	wait "$watcher" || status=$?
	echo $status >"$watched.status"
}

# After this, there has been a whole interval with each VM measured.
await_reports()
{
	await has_lines "$watched.out" $(($(wc -l <"$watched.out") + 3))
}

as_nobody()
{
	su -s /bin/sh nobody -c "$(command -v pmuext) guests $*"
}

play_basics()
{
	capture unloaded pmuext guests
	module_load_only pebs_guest
	start_vm web 0 working
	start_vm idle 0 no_pebs
	start_vm db 1 precise
	launch hostile ./guest_vm 0 empty -name "$(printf 'a"\033[2J\n\377\\\342\200\256')"
	both_forms several
	capture nobody as_nobody
}

# while_recording SCENE OPTION...: the other options only save the emulator's time.
while_recording()
{
	local scene="$1"

	shift
	capture "$scene" without_kallsyms perf record -q -B -N --no-bpf-event --synth=no \
		-c 10000000 -o /tmp/perf.data "$@" -- pmuext guests --json
}

play_causes()
{
	module_load_only pebs_guest
	start_vm pinned 0 pinned
	start_vm filtered 1 filtered
	both_forms first
	end_vms

	start_vm no_counter 0 no_counter
	start_vm not_allowed 1 not_allowed
	both_forms second
	end_vms

	start_vm one 0 precise
	start_vm other 1 precise
	both_forms everywhere
	end_vms

	echo observe >"$MODE"
	start_vm observed 1 working
	both_forms observe
	end_vms
	echo dedicate >"$MODE"

	start_vm turns 1 turns
	capture turns pmuext guests --json
	end_vms

	# What the advice says of perf record, and that its remedy works.
	start_vm profiled 1 working
	while_recording record -C 1
	while_recording record_elsewhere -C 0
	while_recording record_imprecise -C 1 -e cycles
}

during_one_interval()
{
	local leaving late parent

	start_vm leaving 1 working
	leaving=$vm
	start_vm late 1 late
	late=$vm
	start_vm parent 0 parent
	parent=$vm
	start_watching changes --json --interval 1000
	kill -USR1 "$late" "$parent"
	await has_lines "$out/late.said" 2
	await has_lines "$out/parent.said" 2
	usleep 50000
	end "$leaving"
	stop_watching INT
	end_vms
}

over_many_intervals()
{
	start_watching stream --json --interval 0.05
	await_reports
	start_vm first 1 working
	await_reports
	await_reports
	end_vms
	await_reports
	start_vm second 1 precise
	await_reports
	end_vms
	await_reports
	ls "/proc/$watcher/fd" >"$out/stream.fds"
	stop_watching TERM
}

# The module arms its hook again whenever the last event has been closed.
with_hook_traced()
{
	local tracing=/sys/kernel/tracing

	echo 'p:armed pmuext_hooks_arm' >$tracing/kprobe_events
	echo 1 >$tracing/events/kprobes/armed/enable
	start_watching armed --json --interval 0.02
	await_reports
	stop_watching INT
	echo 0 >$tracing/events/kprobes/armed/enable
	grep -c 'pmuext.* armed:' $tracing/trace >"$out/armed.count" || true
}

with_hotplug()
{
	echo 0 >$CPU1
	start_watching hotplug --json --interval 0.05
	echo 1 >$CPU1
	start_vm plugged 1 precise
	await_reports
	stop_watching INT
	end_vms
}

with_pid_reused()
{
	local pid

	start_vm old 1 working
	pid=$vm
	start_watching reused --json --interval 1000
	end_vms
	echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
	start_vm new 1 empty
	stop_watching INT
	end_vms
}

with_restless_threads()
{
	start_vm restless 1 restless
	start_watching restless --json --interval 0.05
	await_reports
	stop_watching INT
	end_vms
}

play_changes()
{
	module_load_only pebs_guest
	both_forms none
	during_one_interval
	over_many_intervals
	with_hook_traced
	with_restless_threads
	with_pid_reused
	with_hotplug
	capture full sh -c 'pmuext guests --interval 0.02 >/dev/full'
}

# with_events SCENE SCRIPT: as if the module's events were what the script leaves.
with_events()
{
	mkdir /tmp/events
	cp $EVENTS/* /tmp/events
	(cd /tmp/events && eval "$2")
	mount --bind /tmp/events $EVENTS
	both_forms "$1"
	umount $EVENTS
	rm -r /tmp/events
}

with_names()
{
	local odd

	odd=/tmp/$(printf 'x) 1 (\033\n"\377')
	ln -s "$PWD/guest_vm" "$odd"
	launch comm "$odd" 0 empty
	launch libvirt ./guest_vm 0 empty "$(seq 2000)" -name guest=a,,b,debug-threads=on
	launch implied ./guest_vm 0 empty --name web,process=other
	launch reordered ./guest_vm 0 empty -name first -name debug-threads=on,guest=x=y
	launch nameless ./guest_vm 0 empty -name process=other -name
	both_forms names
	end_vms
}

with_less_privilege()
{
	start_vm roots 0 working
	chmod o+rw /dev/kvm
	launch own su -s /bin/sh nobody -c "exec $PWD/guest_vm 1 working -name own"
	echo 1 >/proc/sys/kernel/perf_event_paranoid
	capture own as_nobody --json
	capture own_text as_nobody
	mount -o remount,hidepid=2 /proc
	capture hidden as_nobody --json
	mount -o remount,hidepid=0 /proc
	end_vms
}

play_limits()
{
	module_load_only none
	capture off pmuext guests
	module_unload
	module_load_only pebs_guest
	with_names
	with_less_privilege

	start_vm filtered 1 filtered
	with_events newer 'mv lost_no_event_ns lost_future_ns'
	with_events unsafe 'mv lost_no_event_ns lost_unsafe_memory_ns'
	with_events older 'rm active_ns'
	end_vms

	start_vm crowd 1 crowd
	start_vm small 0 working
	capture soft_limit sh -c 'ulimit -Sn 64; pmuext guests --json'
	capture hard_limit sh -c 'ulimit -n 64; pmuext guests --json'
	capture hard_limit_text sh -c 'ulimit -n 64; pmuext guests'
}

"play_$2"
module_unload
end_vms
