#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What neither a user nor, under lockdown, root can make the module do.
# shellcheck shell=dash
. ../lib/ktap.sh
. ../lib/module.sh

BTF=/sys/kernel/btf/kvm
READS=10

hundredths()
{
	cut -d ' ' -f 1 /proc/uptime | tr -d .
}

# time_reads USER: in hundredths of a second, with two readers at once.
time_reads()
{
	local start

	start=$(hundredths)
	for _ in 1 2; do
		su -s /bin/sh "$1" -c "for i in \$(seq $READS); do
			read -r cpus <$PMUEXT_SYSFS/freeze_smi/frozen_cpus; done" &
	done
	wait
	echo $(($(hundredths) - start))
}

module_load pinned_guest_pebs=1 intel_pt=0
ktap_check "users interrupt the CPUs at most ten times a second" \
	test "$(time_reads nobody)" -ge $((2 * READS * 10))
ktap_check "root is not slowed" test "$(time_reads root)" -lt $((READS * 10))

cp $BTF /tmp/btf
mount -o bind /tmp/btf $BTF
mount -t securityfs none /sys/kernel/security
ktap_check "the kernel is locked down" sh -c 'echo integrity >/sys/kernel/security/lockdown'
ktap_match "a file that is mounted over the BTF is not believed" "cannot read .*$BTF .*EPERM" \
	"$(pmuext pinned allow $$ 2>&1)"
umount $BTF
ktap_check "the kernel's own is" pmuext pinned allow $$
ktap_check "rmmod succeeds" module_unload
ktap_finish
