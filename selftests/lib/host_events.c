// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <unistd.h>

#include "event.h"
#include "host_events.h"
#include "ktap.h"
#include "machine.h"

/* So long that no sample is taken. */
#define PRECISE_PERIOD	(1U << 30)

struct host_event {
	uint16_t config;
	const char *truth;	/* the model's name for what it counts */
	bool guest_only;
	bool precise;
};

static const struct host_event loads = {
	.config = EVENT_LOADS, .truth = "all.loads",
};

static const struct host_event guest_stores = {
	.config = EVENT_STORES, .truth = "guest.stores", .guest_only = true,
};

static const struct host_event branches = {
	.config = EVENT_BRANCHES, .truth = "all.branches",
};

static const struct host_event precise_loads = {
	.config = EVENT_LOADS, .truth = "all.loads", .precise = true,
};

static const struct {
	const char *name;
	const struct host_event *events[HOST_EVENTS_MAX];
} host_loads[] = {
	[HOST_IDLE] = { "no host event", {} },
	[HOST_ONE_EVENT] = { "one pinned host event", { &loads } },
	[HOST_THREE_EVENTS] = { "three pinned host events",
				{ &loads, &guest_stores, &branches } },
	[HOST_FOUR_LOADS] = { "four pinned host events that need counters 0-3",
			      { &loads, &loads, &loads, &loads } },
	[HOST_EIGHT_EVENTS] = { "eight pinned host events",
				{ &branches, &branches, &branches, &branches,
				  &branches, &branches, &branches, &branches } },
	[HOST_PRECISE] = { "a precise host event", { &precise_loads } },
};

const char *host_load_name(enum host_load load)
{
	return host_loads[load].name;
}

unsigned int host_load_size(enum host_load load)
{
	unsigned int size = 0;

	while (size < HOST_EVENTS_MAX && host_loads[load].events[size])
		size++;
	return size;
}

static int open_pinned(const struct host_event *event)
{
	struct perf_event_attr attr = event_attr_raw(event->config);

	attr.pinned = 1;
	attr.exclude_host = event->guest_only;
	if (event->precise) {
		attr.precise_ip = 1;
		attr.exclude_guest = 1;
		attr.sample_period = PRECISE_PERIOD;
	}
	return event_open(&attr, ANY_TASK, sched_getcpu());
}

void host_events_open(struct host_events *host, enum host_load load)
{
	host->load = load;
	for (unsigned int i = 0; i < host_load_size(load); i++)
		host->event[i].fd = open_pinned(host_loads[load].events[i]);
}

void host_events_close(struct host_events *host)
{
	for (unsigned int i = 0; i < host_load_size(host->load); i++)
		close(host->event[i].fd);
}

static uint64_t read_truth(const struct host_event *event)
{
	return machine_present() ? machine_get(event->truth, sched_getcpu()) : 0;
}

void host_events_mark(struct host_events *host)
{
	for (unsigned int i = 0; i < host_load_size(host->load); i++) {
		struct event_count count = {};

		host->event[i].truth = read_truth(host_loads[host->load].events[i]);
		/* An error state lasts, so the check will report it. */
		event_read(host->event[i].fd, &count);
		host->event[i].value = count.value;
	}
}

/*
 * Perf stops all counters while it schedules one, so an event that includes
 * the host's kernel may fall short of the truth.  It must still hold all that
 * the guest did.  For an event limited to the guest, the two bounds meet.
 */
static bool check_event(const struct host_events *host, unsigned int i,
			uint64_t iterations)
{
	const struct host_event *event = host_loads[host->load].events[i];
	uint64_t value, most = UINT64_MAX, least = event->precise ? 1 : iterations;
	struct event_count count;

	if (!event_read(host->event[i].fd, &count)) {
		ktap_diag("host event %u is in its error state", i);
		return false;
	}
	if (machine_present()) {
		most = read_truth(event) - host->event[i].truth;
		if (event->guest_only)
			least = most;
	}
	value = count.value - host->event[i].value;
	if (count.running_ns == count.enabled_ns && value >= least && value <= most)
		return true;

	ktap_diag("host event %u ran %lu of %lu ns and counted %lu, expected %lu to %lu",
		  i, count.running_ns, count.enabled_ns, value, least, most);
	return false;
}

bool host_events_check(const struct host_events *host, uint64_t iterations)
{
	bool ok = true;

	for (unsigned int i = 0; i < host_load_size(host->load); i++)
		ok &= check_event(host, i, iterations);
	return ok;
}
