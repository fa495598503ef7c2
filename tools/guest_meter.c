// SPDX-License-Identifier: GPL-2.0
/*
 * Any thread may run a vCPU, so each gets the events, and passes them on to those
 * that it creates.  They are no group, because the kernel refuses to read an
 * inherited group while one of its threads is ending.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guest_meter.h"
#include "guest_process.h"
#include "sysfs.h"
#include "util.h"

#define OPEN_ATTEMPTS 3

static void close_from(struct guest_meter *meter, size_t first)
{
	while (meter->nr_fds > first)
		close(meter->fds[--meter->nr_fds]);
}

void guest_meter_close(struct guest_meter *meter)
{
	close_from(meter, 0);
	free(meter->fds);
	free(meter->totals);
	free(meter->counts);
	*meter = (struct guest_meter){};
}

/* Returns 0 or an errno.  A thread that has ended is left out. */
static int open_thread(struct guest_meter *meter, const struct guest_events *events, pid_t thread)
{
	size_t first = meter->nr_fds;

	meter->fds = xreallocarray(meter->fds, first + events->count, sizeof(*meter->fds));
	for (size_t i = 0; i < events->count; i++) {
		struct perf_event_attr attr = events->event[i].attr;
		int fd;

		/* A child process would be another VM. */
		attr.inherit = true;
		attr.inherit_thread = true;
		fd = pmu_event_open(&attr, thread, ANY_CPU);
		if (fd < 0) {
			int error = errno;

			close_from(meter, first);
			return error == ESRCH ? 0 : error;
		}
		meter->fds[meter->nr_fds++] = fd;
	}
	return 0;
}

/* Both lists are in the same order. */
static bool has_all(char **list, char **wanted)
{
	for (; *list && *wanted; list++)
		if (!strcmp(*list, *wanted))
			wanted++;
	return !*wanted;
}

static int list_threads(char ***threads, pid_t pid)
{
	*threads = guest_threads(pid);
	if (*threads)
		return 0;
	return errno == ENOENT ? ESRCH : errno;
}

/* The second listing also proves that a descriptor is left for reading /proc. */
static int open_threads(struct guest_meter *meter, const struct guest_events *events, pid_t pid)
{
	char **before, **after = NULL;
	int error = list_threads(&before, pid);

	for (char **thread = before; !error && *thread; thread++)
		error = open_thread(meter, events, atoi(*thread));
	if (!error)
		error = meter->nr_fds ? list_threads(&after, pid) : ESRCH;
	meter->settled = !error && has_all(before, after);
	sysfs_free_list(before);
	sysfs_free_list(after);
	return error;
}

/*
 * Nothing tells whether a thread that was born meanwhile inherited the events.
 * Opening its own could count it twice, so the only cure is to start again.
 */
int guest_meter_open(struct guest_meter *meter, const struct guest_events *events, pid_t pid)
{
	int error = 0;

	for (int i = 0; i < OPEN_ATTEMPTS && !error && !meter->settled; i++) {
		close_from(meter, 0);
		error = open_threads(meter, events, pid);
	}
	if (error) {
		guest_meter_close(meter);
		return error;
	}
	meter->totals = xcalloc(events->count, sizeof(uint64_t));
	meter->counts = xcalloc(events->count, sizeof(uint64_t));
	return 0;
}

/* Thread by thread, so that the figures of one vCPU are of nearly one moment. */
void guest_meter_read(struct guest_meter *meter, const struct guest_events *events)
{
	uint64_t *totals = xcalloc(events->count, sizeof(uint64_t));

	for (size_t i = 0; i < meter->nr_fds; i++)
		totals[i % events->count] += pmu_event_count(meter->fds[i]).value;
	for (size_t i = 0; i < events->count; i++)
		meter->counts[i] = totals[i] - meter->totals[i];
	free(meter->totals);
	meter->totals = totals;
}
