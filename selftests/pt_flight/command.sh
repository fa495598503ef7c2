#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# pmuext flight on, off and status.
. ../lib/ktap.sh
. ../lib/module.sh

# The status, and all output on one line.
outcome()
{
	local output

	output=$("$@" 2>&1)
	echo "$?: $output" | tr '\n' ' '
}

ktap_match "without the module, it says so" '^1: .*not loaded' "$(outcome pmuext flight on)"
module_load_only intel_pt
ktap_equal "status is the default" "0: The flight recorder is off. " "$(outcome pmuext flight)"
ktap_match "turning it on takes root" '^1: .*takes root' \
	"$(outcome su -m -s /bin/sh nobody -c 'pmuext flight on')"
ktap_match "on shows the CPUs" '^0: The flight recorder is on. CPUs recording: 0-1 ' \
	"$(outcome pmuext flight on)"
ktap_match "anybody can ask, also for JSON" '^0: \{.*"on":true,"cpus":\[0,1\],"dumps":0\} $' \
	"$(outcome su -m -s /bin/sh nobody -c 'pmuext flight status --json')"
ktap_equal "off stops it" "0: The flight recorder is off. 0" \
	"$(outcome pmuext flight off; machine get pt.tracing)"
ktap_match "a refusal comes with the module's reason" 'recorder on: busy: perf has an event' \
	"$(outcome perf stat -e pmuext_pt//u pmuext flight on)"
ktap_match "without libipt, decode says what to install" '^1: .*needs libipt.*libipt2' \
	"$(outcome pmuext flight decode /dev/null)"
ktap_match "an unknown verb is a usage error" "^2: .*or decode, not 'up'" \
	"$(outcome pmuext flight up)"
module_unload
ktap_finish
