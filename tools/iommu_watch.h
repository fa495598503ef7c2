/* SPDX-License-Identifier: GPL-2.0 */
/* Counting one device's translations and IOTLB lookups. */
#ifndef TOOLS_IOMMU_WATCH_H
#define TOOLS_IOMMU_WATCH_H

#include "iommu_pmu.h"
#include "pmu_event.h"

enum iommu_counter { IOMMU_TRANSLATIONS, IOMMU_HITS, IOMMU_MISSES, IOMMU_COUNTERS };

struct iommu_watch {
	const struct iommu_device *device;
	int events[IOMMU_COUNTERS];
	struct pmu_count counts[IOMMU_COUNTERS];
};

/* Exits, saying why, if an event is refused. */
void iommu_watch_start(struct iommu_watch *watch, const struct iommu_device *device);

/* Fills in the counts, and gives the hardware counters back. */
void iommu_watch_stop(struct iommu_watch *watch);

#endif
