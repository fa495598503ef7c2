#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What neither a user nor, under lockdown, root can make the module do.
# shellcheck shell=dash
. ../lib/ktap.sh
. ../lib/module.sh

BTF=/sys/kernel/btf/kvm
READS=100

hundredths()
{
	cut -d ' ' -f 1 /proc/uptime | tr -d .
}

# How many of that user's reads interrupt the CPUs.
count_asking()
{
	local before

	before=$(machine get watch.calls)
	su -s /bin/sh "$1" -c "for i in \$(seq $READS); do
		read -r cpus <$PMUEXT_SYSFS/freeze_smi/frozen_cpus; done"
	echo $(($(machine get watch.calls) - before))
}

module_load pinned_guest_pebs=1 intel_pt=0
machine set watch.function "0x$(grep ' smi_knob_select[[:space:]]' /proc/kallsyms | cut -d ' ' -f 1)"
start=$(hundredths)
asked=$(count_asking nobody)
ktap_check "$asked of a user's $READS reads interrupt the CPUs: at most ten a second" \
	test "$asked" -le $((1 + ($(hundredths) - start) / 9))
ktap_equal "each of root's does" $READS "$(count_asking root)"
machine set watch.function 0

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
