#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# linux_guest_scenes.sh PERIOD IN_LOOP IN_CHASE: the half of linux_guest.sh that
# runs inside the machine.  One guest records the same work in each scene, and
# beside the recordings /pmuext/out gets:
#
#   SCENE.host      the output of the host's perf stat, which began in that scene
#   guests.json     what pmuext guests said of the last scene
set -eu
. ../lib/module.sh
. ../lib/linux_guest_record.sh

# The guest's one perf record goes on, while its work waits between the loops.
record_across_insmod()
{
	guest run "mkfifo paused resume ended;" \
		"{ $RECORD paused resume; echo \$? >ended; } & cat paused"
	module_load
	guest run ": >resume; exit \$(cat ended)"
}

# perf starts its command only once the counters run.
start_host_counter()
{
	perf stat -a -e r81d0:D -x, -o "$OUT/$1.host" \
		sh -c ': >/tmp/counting; cat /tmp/enough' &
	host_perf=$!
	cat /tmp/counting
}

stop_host_counter()
{
	: >/tmp/enough
	wait "$host_perf"
}

mkfifo /tmp/counting /tmp/enough
guest start -name guest=web,debug-threads=on
guest run dmesg >$OUT/guest.log
scene idle record

start_host_counter stock
scene stock record
scene insmod record_across_insmod
stop_host_counter

# A new host event, since the module has moved the last one out of the way.
start_host_counter loaded
pmuext guests --json --interval 86400 >$OUT/guests.json &
scene loaded record
kill $!
wait $!
stop_host_counter

module_unload
guest stop
