#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# paced.sh FILE COUNT...: sends each COUNT of transactions to IOMMU 0 in an
# interval of its own, of the perf stat -I that writes to FILE.

report=$1
shift

await_interval()
{
	local size

	size=$(stat -c %s "$report")
	while [ "$(stat -c %s "$report")" = "$size" ]; do
		sleep 0.02
	done
}

machine set iommu.select 0
for count; do
	machine set dma.count "$count"
	await_interval
done
