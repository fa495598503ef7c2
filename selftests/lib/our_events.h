/* SPDX-License-Identifier: GPL-2.0 */
/* One valid event of each kind that the loaded module offers on this machine. */
#ifndef SELFTESTS_OUR_EVENTS_H
#define SELFTESTS_OUR_EVENTS_H

#include "event.h"

struct our_event {
	const char *pmu;
	/* "trace" for Processor Trace, which has no aliases. */
	const char *alias;
	struct perf_event_attr attr;
	/* ANY_TASK if it can be opened only for a CPU, and else THIS_TASK. */
	pid_t task;
};

/* The list ends with a NULL pmu, and holds until the module is next loaded. */
const struct our_event *our_events(void);

/* On CPU 0.  Returns a descriptor or a negative errno. */
static inline int our_event_try_open(const struct our_event *event)
{
	return event_try_open(&event->attr, event->task, 0);
}

#endif
