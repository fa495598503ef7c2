// SPDX-License-Identifier: GPL-2.0
/* What each processor really executed, whatever its counters were told. */
#include "value.h"

#define EVERYWHERE	NR_PLACES

static u64 truth(struct cpu *cpu, size_t which)
{
	const struct event *event = &pmu_events[which % NR_EVENTS];
	size_t wanted = which / NR_EVENTS;
	u64 steps = 0;

	for (size_t place = 0; place < NR_PLACES; place++) {
		if (wanted != EVERYWHERE && wanted != place)
			continue;
		for (u32 kind = 0; kind < NR_STEP_KINDS; kind++) {
			if ((kind & event->needs) == event->needs)
				steps += cpu->steps[place][kind];
		}
	}
	return steps * event->weight;
}

#define TRUTH(name, place, event) \
	{ name, .offset = (place) * NR_EVENTS + (event), .get = truth }

#define TRUTHS(name, event)				\
	TRUTH("kernel." name, IN_KERNEL, event),	\
	TRUTH("user." name, IN_USER, event),		\
	TRUTH("guest." name, IN_GUEST, event),		\
	TRUTH("all." name, EVERYWHERE, event)

VALUE_TABLE = {
	TRUTHS("instructions", EVENT_INSTRUCTIONS),
	TRUTHS("cycles", EVENT_CYCLES),
	TRUTHS("ref_cycles", EVENT_REF_CYCLES),
	TRUTHS("branches", EVENT_BRANCHES),
	TRUTHS("loads", EVENT_LOADS),
	TRUTHS("stores", EVENT_STORES),
};
