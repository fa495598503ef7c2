#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# iommu_dma.sh IOMMU:DEVID:TRANSLATIONS:HITS:MISSES...: make this traffic.
# shellcheck shell=dash
set -e

TRANSLATION=5 PTE_HIT=6 PTE_MISS=7

# transfer SOURCE COUNT
transfer()
{
	[ "$2" != 0 ] || return 0
	machine set dma.source "$1"
	machine set dma.count "$2"
}

for run; do
	IFS=: read -r iommu devid translations hits misses <<-EOF
	$run
	EOF
	machine set iommu.select "$iommu"
	machine set dma.device "$devid"
	transfer $TRANSLATION "$translations"
	transfer $PTE_HIT "$hits"
	transfer $PTE_MISS "$misses"
done
