/* SPDX-License-Identifier: GPL-2.0 */
/* What the driver keeps for each event. */
#ifndef PMUEXT_PT_EVENT_H
#define PMUEXT_PT_EVENT_H

#include <linux/perf_event.h>

#include "claim.h"
#include "config.h"
#include "terms.h"

/**
 * struct pt_event - an event's settings, ready for the registers
 * @claim: an inherited event borrows that of its parent, which it holds
 * @ctl: RTIT_CTL, with the actions of @ranges and without TraceEn
 * @terms: our own
 * @waits: of threads, for this event's buffer; wait.c has the lock
 * @has_stop_range: whether one of those actions is to stop
 * @nr_ranges: how many of @ranges are in use
 * @ranges: the address filters
 *
 * @ctl and the ranges change only on the event's CPU, as it starts.
 */
struct pt_event {
	struct pt_claim *claim;
	u64 ctl;
	struct pt_terms terms;
	struct hlist_head waits;
	bool has_stop_range;
	unsigned int nr_ranges;
	struct pt_range ranges[PT_MAX_RANGES];
};

static __always_inline struct pt_event *to_pt_event(struct perf_event *event)
{
	return event->pmu_private;
}

#endif /* PMUEXT_PT_EVENT_H */
