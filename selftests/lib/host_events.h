/* SPDX-License-Identifier: GPL-2.0 */
/* Pinned host events that compete with a guest for the caller's CPU. */
#ifndef SELFTESTS_HOST_EVENTS_H
#define SELFTESTS_HOST_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#define HOST_EVENTS_MAX	8

/* On Ice Lake, loads and stores can use only counters 0 to 3. */
enum host_load {
	HOST_IDLE,
	HOST_ONE_EVENT,		/* loads */
	HOST_THREE_EVENTS,	/* loads, the guest's stores, and branches */
	HOST_FOUR_LOADS,	/* which leave none of counters 0 to 3 free */
	HOST_EIGHT_EVENTS,	/* branches, which leave no general counter free */
	HOST_PRECISE,		/* loads, sampled with PEBS */
};

struct host_events {
	enum host_load load;
	struct {
		int fd;
		uint64_t value;		/* at host_events_mark() */
		uint64_t truth;
	} event[HOST_EVENTS_MAX];
};

const char *host_load_name(enum host_load load);
unsigned int host_load_size(enum host_load load);

void host_events_open(struct host_events *host, enum host_load load);
void host_events_close(struct host_events *host);

void host_events_mark(struct host_events *host);
/*
 * Has every event had a counter all its life, and counted rightly since the
 * mark, during which a guest ran at least @iterations of its workload?  If not,
 * says why.
 */
bool host_events_check(const struct host_events *host, uint64_t iterations);

#endif
