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

u64 cpu_steps(struct cpu *cpu)
{
	return truth(cpu, EVERYWHERE * NR_EVENTS + EVENT_CYCLES) / CYCLES_PER_STEP;
}

#define TRUTH(name, place, event) \
	{ name, .offset = (place) * NR_EVENTS + (event), .get = truth }

#define TRUTHS(where, place)						\
static const struct value where[] __table(model_values) = {		\
	TRUTH(#where ".instructions", place, EVENT_INSTRUCTIONS),	\
	TRUTH(#where ".cycles", place, EVENT_CYCLES),			\
	TRUTH(#where ".ref_cycles", place, EVENT_REF_CYCLES),		\
	TRUTH(#where ".branches", place, EVENT_BRANCHES),		\
	TRUTH(#where ".loads", place, EVENT_LOADS),			\
	TRUTH(#where ".stores", place, EVENT_STORES),			\
}

TRUTHS(kernel, IN_KERNEL);
TRUTHS(user, IN_USER);
TRUTHS(guest, IN_GUEST);
TRUTHS(smm, IN_SMM);
TRUTHS(all, EVERYWHERE);
