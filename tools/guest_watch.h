/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring every VM, one interval after another, as VMs come and go. */
#ifndef TOOLS_GUEST_WATCH_H
#define TOOLS_GUEST_WATCH_H

#include "guest_cpus.h"
#include "guest_meter.h"
#include "guest_process.h"

struct guest {
	struct guest_process process;
	char *name;
	bool ended;
	/* Closed if the VM began during the interval, or because of @error. */
	struct guest_meter meter;
	int error;
	struct guest *next;
};

struct guest_watch {
	struct guest_events events;
	/* For each event; unknown unless its cause needs them. */
	struct guest_cpus *cpus;
	/* In the order of their PIDs. */
	struct guest *guests;
	/* False if there may be VMs that we are not allowed to see. */
	bool complete;
	/* The mode was "observe" at either end of the interval. */
	bool observe_mode;
	uint64_t start_ns, elapsed_ns;
};

static inline bool guest_is_measured(const struct guest *guest)
{
	return guest->meter.nr_fds;
}

/* Exits, saying why, unless VMs can be measured. */
void guest_watch_init(struct guest_watch *watch);

/* The results hold from the end of an interval to the beginning of the next. */
void guest_watch_begin(struct guest_watch *watch);
void guest_watch_end(struct guest_watch *watch);

#endif
