/* SPDX-License-Identifier: GPL-2.0 */
/* The results of pmuext iommu, on standard output. */
#ifndef TOOLS_IOMMU_REPORT_H
#define TOOLS_IOMMU_REPORT_H

#include "iommu_watch.h"

/* A function for each form of the command. */
struct iommu_report {
	void (*pmus)(const struct iommu_pmu *pmus);
	void (*event)(const struct iommu_device *device);
	void (*counts)(const struct iommu_watch *watch);
};

extern const struct iommu_report iommu_text_report, iommu_json_report;

#endif
