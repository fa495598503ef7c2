/* SPDX-License-Identifier: GPL-2.0 */
/* The hardware counters that back the measuring on one CPU. */
#ifndef PMUEXT_SMI_COUNTERS_H
#define PMUEXT_SMI_COUNTERS_H

#include <linux/perf_event.h>

#include "hardware.h"
#include "window.h"

/* On Intel there is one for each clock. AMD has this one alone. */
#define SMI_AMD_COUNTER		0

struct smi_counters {
	struct perf_event *event[SMI_NR_CLOCKS];
};

/*
 * Take all that this machine needs, which may be none, or take nothing. These
 * two lock the CPU's perf context, so no context's mutex may be held.
 */
int smi_counters_take(struct smi_counters *counters, unsigned int cpu);
void smi_counters_release(struct smi_counters *counters);

static inline bool smi_counters_held(const struct smi_counters *counters)
{
	return counters->event[0];
}

/* Whether perf has given one to somebody else. It does not give it back. */
bool smi_counters_lost(const struct smi_counters *counters);

/*
 * While perf rearranges the counters, with all of them paused, ours can be off
 * the hardware or not yet on it. The register is then another event's, and the
 * count is up to date.
 */
static __always_inline bool smi_counter_is_running(const struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE &&
	       !(event->hw.state & PERF_HES_STOPPED);
}

/* On the counter's CPU, with IRQs off. Returns whether @value means anything. */
static inline bool smi_counter_read(struct perf_event *event, u64 *value)
{
	if (!event || event->state < PERF_EVENT_STATE_INACTIVE)
		return false;

	if (smi_counter_is_running(event))
		event->pmu->read(event);
	*value = local64_read(&event->count);
	return true;
}

/*
 * The same in the way that user space reads its own counters, which costs far
 * less. A PMI in the middle spoils it, and the caller must notice.
 */
static __always_inline bool smi_counter_peek(struct perf_event *event, u64 *value)
{
	if (unlikely(!event || event->state < PERF_EVENT_STATE_INACTIVE))
		return false;

	*value = local64_read(&event->count);
	if (likely(smi_counter_is_running(event)))
		*value += (native_read_pmc(event->hw.event_base_rdpmc) -
			   local64_read(&event->hw.prev_count)) & smi_hardware.counter_mask;
	return true;
}

#endif /* PMUEXT_SMI_COUNTERS_H */
