#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# In the machine: uncomment the examples in /pmuext/in, and load as a boot would.
set -e

loaded()
{
	cut -d ' ' -f 1 /proc/modules | grep -xE 'pmuext|kvm_intel' | tac | xargs
}

cd /pmuext
mkdir -p /etc/modprobe.d
cp pmuext.ko "/lib/modules/$(uname -r)"
/usr/bin/depmod
rmmod kvm_intel

sed -E 's/^#(options .*(amd_iommu|pinned)|softdep)/\1/' in/modprobe.conf \
	>/etc/modprobe.d/pmuext.conf
/usr/bin/modprobe kvm_intel
echo "order: $(loaded)"
echo "parameters: $(cd /sys/module/pmuext/parameters && cat amd_iommu pinned_guest_pebs | xargs)"

rmmod kvm_intel pmuext
sed -n 's/^#\([a-z]\)/\1/p' in/modules-load.conf | xargs /usr/bin/modprobe
echo "listed: $(loaded)"
