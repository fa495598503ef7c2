#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# dead_ftrace.sh unload|panic: ftrace has shut down, and goes on calling the hooks.
# planted.sh runs this.
# shellcheck shell=dash
set -e
. ../lib/module.sh

if [ "$1" = panic ]; then
	module_load flight_recorder=1 pebs_guest=0 freeze_smi=0
	insmod /pmuext/in/planted.ko bug=dead_ftrace
	echo 0 >"$PMUEXT_SYSFS/intel_pt/flight_recorder"
	echo c >/proc/sysrq-trigger
fi

module_load_only pebs_guest
insmod /pmuext/in/planted.ko bug=dead_ftrace
# A function would keep a copy of the job's output open.
rmmod pmuext >/dev/null 2>&1 &
until dmesg | grep 'so the module cannot unload' || ! module_loaded; do
	sleep 1
done
# This passes a hook.
perf stat -x, -e r81d0 true 2>&1 | grep "^[1-9].*,r81d0,"
module_loaded
