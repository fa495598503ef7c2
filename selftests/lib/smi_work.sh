#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# smi_work.sh busy|idle COUNT CYCLES: CPU 0 takes that many SMIs of that length,
# 10 ms apart, while it spins or sleeps.  For perf to run.
set -e

taskset -p 1 $$ >/dev/null
machine set smi.cycles "$3" 0
machine set smi.period 1900009 0
machine set smi.left "$2" 0

while :; do
	if [ "$1" = idle ]; then
		sleep 0.2
	else
		i=0
		while [ $((i += 1)) -lt 1000 ]; do :; done
	fi
	[ "$(machine get smi.left 0)" != 0 ] || break
done
