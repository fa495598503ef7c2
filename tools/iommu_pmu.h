/* SPDX-License-Identifier: GPL-2.0 */
/* The module's IOMMU PMUs and their devices, as sysfs describes them. */
#ifndef TOOLS_IOMMU_PMU_H
#define TOOLS_IOMMU_PMU_H

#include <stdbool.h>

#define IOMMU_PMU_PREFIX		"amdvi_"
#define IOMMU_TRANSLATIONS_EVENT	"vi_mem_trans_total"

struct iommu_device {
	const struct iommu_pmu *pmu;
	const char *address;
	unsigned int devid;
	struct iommu_device *next;
};

struct iommu_pmu {
	const char *name;
	const char *address;
	const char *mode;
	const char *cpumask;
	unsigned int counters;
	struct iommu_device *devices;
	struct iommu_pmu *next;
};

/* These two exit, saying why, if there is none. */
const struct iommu_pmu *iommu_pmus_read(void);
const struct iommu_device *iommu_find_device(const struct iommu_pmu *pmus, const char *address);

/* Whether @other is another device, which the IOMMU takes for @device. */
bool iommu_shares_devid(const struct iommu_device *device, const struct iommu_device *other);

/* The terms that count @event for @device alone, and the same as perf takes it. */
const char *iommu_event_terms(const struct iommu_device *device, const char *event);
const char *iommu_perf_event(const struct iommu_device *device, const char *event);

#endif
