/* SPDX-License-Identifier: GPL-2.0 */
/* A placement of this CPU's real events. All of this runs with IRQs off. */
#ifndef PMUEXT_PEBS_PLAN_H
#define PMUEXT_PEBS_PLAN_H

#include "compat/x86_perf.h"
#include "placement.h"

/**
 * struct pebs_plan - where the events should go
 * @claims: in the order of event_list[]
 * @count: how many
 * @host_pebs: whether one is a precise host event, so that no wish was heard
 * @parks: whether a guest's event has to wait outside its constraint
 * @denied: whether some guest event is not to get its counter
 * @contested: the counters that those would get, but for flexible events
 */
struct pebs_plan {
	struct pebs_claim claims[PEBS_NR_COUNTERS];
	unsigned int count;
	bool host_pebs;
	bool parks;
	bool denied;
	u64 contested;
};

/* Before the rest, and in any context. */
void pebs_plan_init(void);

/* For the first @count events. Returns false if they do not fit. */
bool pebs_plan_make(struct pebs_plan *plan, const struct x86_cpu_events *cpuc,
		    unsigned int count);

bool pebs_plainly_needed(const struct x86_cpu_events *cpuc, int counter);

/* For the pebs_guest PMU: a plan that perf is to follow, and one of its denials. */
void pebs_plan_note(const struct pebs_plan *plan, const struct x86_cpu_events *cpuc);
void pebs_plan_note_denial(const struct pebs_plan *plan, const struct pebs_claim *claim);

#endif /* PMUEXT_PEBS_PLAN_H */
