#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Register accesses of the built-in PMU and of direct mode, which need a machine each.
set -euo pipefail

accesses()
{
	../machine/run -n -p "$1" -d amd_iommu -- ./accesses
}

stock=$(accesses amd)
ours=$(accesses amd-direct)
read -r stock stock_writes stock_reads <<<"$stock"
read -r ours writes reads <<<"$ours"
[ "$stock $ours" = "amd_iommu amdvi" ]

printf 'bench\tIOMMU, direct: %s\t%s\t%s\t%s\n' \
	"MMIO writes to start an unfiltered event" "$stock_writes" "$writes" '<=0.6x' \
	"MMIO reads for a read" "$stock_reads" "$reads" '<=3'
