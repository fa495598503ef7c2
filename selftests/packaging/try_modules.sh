#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# try_modules.sh FILE...: in a machine, load and unload each, and say what happened.

echo "lockdown: $(cat /sys/kernel/security/lockdown)"
for file; do
	name=$(basename "$file" .ko)
	dmesg -c >/dev/null
	if ! error=$(insmod "$file" 2>&1); then
		echo "$name: refused: $error $(dmesg | tr '\n' ' ')"
		continue
	fi
	taint=$(cat /sys/module/pmuext/taint)
	pmuext status | sed -n "/^[a-z_]*: /s/^/$name-/p"
	rmmod pmuext && echo "$name: loaded $taint"
done
