#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The first process under Secure Boot: try the modules, and ask for the key to be enrolled.

export PATH=/usr/bin:/bin

mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t securityfs none /sys/kernel/security
insmod /efivarfs.ko
mount -t efivarfs none /sys/firmware/efi/efivars

{
	echo "state: $(mokutil --sb-state)"
	/try_modules.sh /modules/unsigned.ko /modules/foreign.ko /modules/altered.ko \
		/modules/signed.ko
	echo "key: $(mokutil --test-key /trusted.pub)"
	cat /password /password | mokutil --import /trusted.pub
} >/dev/ttyS1 2>&1
reboot -f
