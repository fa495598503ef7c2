// SPDX-License-Identifier: GPL-2.0
/* The hardware counters that back the measuring on one CPU. */
#include <linux/err.h>

#include "counters.h"
#include "hardware.h"

#define AMD_EVENT_SMIS_RECEIVED	0x2b

/* Pinned, because a counter that is multiplexed looks like one in SMM. */
static int take(struct perf_event **slot, unsigned int cpu, u32 type, u64 config)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.pinned = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);

	*slot = event;
	return READ_ONCE(event->state) < PERF_EVENT_STATE_INACTIVE ? -EBUSY : 0;
}

int smi_counters_take(struct smi_counters *counters, unsigned int cpu)
{
	struct perf_event **event = counters->event;
	int err = 0;

	/* Reference cycles come first: they often have just one counter to go on. */
	if (smi_hardware.count_is_event)
		err = take(&event[SMI_AMD_COUNTER], cpu, PERF_TYPE_RAW,
			   AMD_EVENT_SMIS_RECEIVED);
	else if (!smi_hardware.no_durations)
		err = take(&event[SMI_REF], cpu, PERF_TYPE_HARDWARE,
			   PERF_COUNT_HW_REF_CPU_CYCLES) ?:
		      take(&event[SMI_CORE], cpu, PERF_TYPE_HARDWARE,
			   PERF_COUNT_HW_CPU_CYCLES);
	if (err)
		smi_counters_release(counters);
	return err;
}

void smi_counters_release(struct smi_counters *counters)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(counters->event); i++) {
		if (counters->event[i])
			perf_event_release_kernel(counters->event[i]);
		counters->event[i] = NULL;
	}
}

bool smi_counters_lost(const struct smi_counters *counters)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(counters->event); i++) {
		const struct perf_event *event = counters->event[i];

		if (event && READ_ONCE(event->state) < PERF_EVENT_STATE_INACTIVE)
			return true;
	}
	return false;
}
