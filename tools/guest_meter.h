/* SPDX-License-Identifier: GPL-2.0 */
/* Counting the events on all of a process's threads, present and future. */
#ifndef TOOLS_GUEST_METER_H
#define TOOLS_GUEST_METER_H

#include "guest_events.h"

/* All zero while closed. */
struct guest_meter {
	/* All the events of one thread, then those of the next. */
	int *fds;
	size_t nr_fds;
	/* For each event: at the last reading, and since the one before. */
	uint64_t *totals, *counts;
	/* No thread was born while it was opened, so none can have been missed. */
	bool settled;
};

/* Returns 0, or an errno with the meter closed: ESRCH if the process has gone. */
int guest_meter_open(struct guest_meter *meter, const struct guest_events *events, pid_t pid);
void guest_meter_close(struct guest_meter *meter);

/* This works after the threads have ended, too. */
void guest_meter_read(struct guest_meter *meter, const struct guest_events *events);

#endif
