/* SPDX-License-Identifier: GPL-2.0 */
/* The events of the pebs_guest PMU that pmuext guests counts. */
#ifndef TOOLS_GUEST_EVENTS_H
#define TOOLS_GUEST_EVENTS_H

#include "pmu_event.h"

/* The losses follow these: one for each cause that the loaded module has. */
enum { GUEST_YIELD_PINNED, GUEST_YIELD_SLICE, GUEST_ACTIVE_NS, GUEST_FIRST_LOSS };

struct guest_event {
	struct perf_event_attr attr;
	/* NULL unless it is a loss. */
	const char *cause;
};

struct guest_events {
	struct guest_event *event;
	size_t count;
};

/* Exits, saying why, unless they can be counted. */
void guest_events_prepare(struct guest_events *events);

#endif
