// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the register writes that start an unfiltered event, and the reads that read it.
 * The PMU is the built-in one where there is one, and otherwise ours, in direct mode.
 */
#include <stdio.h>
#include <sys/ioctl.h>

#include "iommu_amdvi.h"

int main(void)
{
	const char *family = AMD_IOMMU;
	struct perf_event_attr attr;
	uint64_t writes, reads;
	int fd;

	iommu_setup();
	if (!iommu_pmu_exists(AMD_IOMMU, 0)) {
		amdvi_load();
		family = AMDVI;
	}

	/* The open is in the figure, so that no cost can hide there. */
	attr = iommu_attr(family, 0);
	attr.disabled = 1;
	writes = machine_get("iommu.writes", 0);
	fd = event_open(&attr, ANY_TASK, 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	writes = machine_get("iommu.writes", 0) - writes;

	iommu_send(0, 1000);
	reads = machine_get("iommu.reads", 0);
	if (event_value(fd) != 1000)
		ktap_bail("%s_0 did not count", family);
	reads = machine_get("iommu.reads", 0) - reads;

	iommu_final_value(fd);
	printf("%s %lu %lu\n", family, writes, reads);
	return 0;
}
