/* SPDX-License-Identifier: GPL-2.0 */
/* The counting of events, in either mode. */
#ifndef PMUEXT_IOMMU_METER_H
#define PMUEXT_IOMMU_METER_H

#include "unit.h"

void amdvi_meters_init(struct amdvi_unit *unit);
/* No event may be open. */
void amdvi_meters_stop(struct amdvi_unit *unit);

/* The last step of event_init(). */
int amdvi_meter_open(struct perf_event *event, const struct amdvi_config *config);

/* The members of a group that need a counter; with @all, the disabled ones too. */
unsigned int amdvi_group_size(struct perf_event *leader, const struct pmu *pmu, bool all);

/* The PMU's callbacks. */
int amdvi_event_add(struct perf_event *event, int flags);
void amdvi_event_del(struct perf_event *event, int flags);
void amdvi_event_read(struct perf_event *event);
void amdvi_pmu_enable(struct pmu *pmu);

/* Make @to the unit's CPU, and bring events there. Under the hotplug lock. */
void amdvi_meters_move(struct amdvi_unit *unit, unsigned int from, unsigned int to);

/* In any context but an NMI. */
unsigned long amdvi_lock(struct amdvi_unit *unit);
void amdvi_unlock(struct amdvi_unit *unit, unsigned long flags);

#endif /* PMUEXT_IOMMU_METER_H */
