/* SPDX-License-Identifier: GPL-2.0 */
/* An event of the built-in PMU that holds a counter for us. */
#ifndef PMUEXT_IOMMU_BACKING_H
#define PMUEXT_IOMMU_BACKING_H

#include "count.h"
#include "unit.h"

/* How many counters the built-in driver can hand out, in unlocked banks. */
unsigned int amdvi_backing_capacity(const struct amdvi_hardware *hardware);

/*
 * Whether that driver has a usable counter left after handing out @ahead others.
 * Returns the reason why not, or NULL.
 */
const char *amdvi_backing_obstacle(const struct amdvi_hardware *hardware,
				   unsigned int ahead);

static inline unsigned int amdvi_backing_cpu(void)
{
	return cpumask_first(cpu_online_mask);
}

/* NULL on failure. Both this and a release take the mutex of that CPU's context. */
struct perf_event *amdvi_backing_create(int type, const struct amdvi_config *config);

/*
 * On that CPU, with IRQs off. Returns whether the counter works. One that reads 0
 * is seeded to find out, and its @last sample is changed to allow for that.
 */
bool amdvi_backing_prove(const struct amdvi_hardware *hardware,
			 struct perf_event *backing, struct amdvi_sample *last);

/* In any context, on any CPU. Returns false if the event has lost its counter. */
bool amdvi_backing_sample(const struct amdvi_hardware *hardware,
			  struct perf_event *backing, struct amdvi_sample *sample);

#endif /* PMUEXT_IOMMU_BACKING_H */
