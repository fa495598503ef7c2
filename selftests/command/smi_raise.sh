#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# smi_raise.sh CPU:COUNT:MICROSECONDS...: raise these SMIs, one run after the
# other, and return when the last is over.  They are $GAP_MS apart.
# shellcheck shell=dash
set -e

CYCLES_PER_US=300
TICKS_PER_MS=200000
gap_ms=${GAP_MS:-10}

for run; do
	IFS=: read -r cpu count microseconds <<-EOF
	$run
	EOF
	machine set smi.cycles $((microseconds * CYCLES_PER_US)) "$cpu"
	machine set smi.period $((gap_ms * TICKS_PER_MS)) "$cpu"
	machine set smi.left "$count" "$cpu"
	usleep $((count * gap_ms * 1000))
	until [ "$(machine get smi.left "$cpu")" = 0 ]; do
		usleep 1000
	done
	# This can run there only once that CPU has left SMM.
	taskset -c "$cpu" true
done
