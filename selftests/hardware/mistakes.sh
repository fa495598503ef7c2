#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The hardware check's command line: a mistake gets a reason, and nothing is done.
# shellcheck shell=dash
. ./common.sh

# check_refusal REGEX COMMAND...
check_refusal()
{
	local expected="$1" message

	shift
	message=$("$@" 2>&1)
	ktap_match "$expected" "^2 .*$expected" "$? $message"
}

ktap_match "--help" '^Usage: pmuext-test-hardware' "$("$CHECK" --help)"
check_refusal "unrecognized option" "$CHECK" --force
check_refusal "no test is called 'pt-psd'" "$CHECK" pt-psb pt-psd
check_refusal "--cpu takes a number" "$CHECK" --cpu 1x
check_refusal "--timeout takes a number from 1" "$CHECK" --timeout 0
check_refusal "--smi-wait takes a number" "$CHECK" --smi-wait ''
check_refusal "--cpu 9: no such CPU" "$CHECK" --cpu 9
check_refusal "--hotplug 9: that CPU is not online" "$CHECK" --hotplug 9
check_refusal "--hotplug 1: the checks work on that CPU" "$CHECK" --hotplug 1 --cpu 1
check_refusal "--module /none: No such file" "$CHECK" --module /none
check_refusal "--module /run: not a file" "$CHECK" --module /run
check_refusal "must be called pmuext" "$CHECK" --command /bin/sh
check_refusal "cannot write /none/report" "$CHECK" -o /none/report
check_refusal "cannot write /dev/full" "$CHECK" -o /dev/full
ln -s /run/victim /tmp/link
check_refusal "cannot write /tmp/link" "$CHECK" -o /tmp/link
chmod 755 /
check_refusal "run it as root" su nobody -c "$CHECK"
ktap_equal "none left a report, a lock or a module" "" \
	"$(ls -d pmuext-report.txt /run/victim /run/*.lock /sys/module/pmuext 2>/dev/null)"

run_check --module /bin/busybox pt-psb
check_failures "a file that is no module fails to load" load
ktap_finish
