/* SPDX-License-Identifier: GPL-2.0 */
/* What every family of IOMMU PMUs has to get right.  Each of these reports results. */
#ifndef SELFTESTS_IOMMU_CHECKS_H
#define SELFTESTS_IOMMU_CHECKS_H

#include "iommu.h"

/* The size of each flow is a bit of its own, so a count tells which were let through. */
enum iommu_flow {
	/* Device, domain and PASID. */
	FLOW_80_1_0		= 1 << 0,
	FLOW_81_1_5		= 1 << 1,
	FLOW_88_2_5		= 1 << 2,
	FLOW_0_0_6		= 1 << 3,
	FLOW_8080_8001_8005	= 1 << 4,
	ALL_FLOWS		= (1 << 5) - 1,
};

struct iommu_terms {
	uint64_t devid, devid_mask, domid, domid_mask, pasid, pasid_mask;
};

struct iommu_filter {
	uint64_t flows;
	const char *text;
	struct iommu_terms terms;
};

#define IOMMU_TERMS(...)		((struct iommu_terms){ __VA_ARGS__ })
#define IOMMU_FILTER(flows, ...)	{ flows, #__VA_ARGS__, { __VA_ARGS__ } }

/* For the transactions that @terms let through. */
struct perf_event_attr iommu_attr_with(const char *family, int n, struct iommu_terms terms);

/* @filters ends with an empty one.  The second has filters whose masks are explicit. */
void iommu_test_filters(const char *family, int n, const struct iommu_filter *filters);
void iommu_test_masks(const char *family, int n);

/* @prefix is what the family has in front of each event's name. */
void iommu_test_sources(const char *family, const char *prefix);
void iommu_test_format(const char *family);
void iommu_test_separation(const char *family);

#endif
