// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "guest_cause.h"
#include "guest_name.h"
#include "guest_watch.h"
#include "sysfs.h"
#include "util.h"

static bool in_observe_mode(void)
{
	char *mode = sysfs_read(PMUEXT_SYSFS "/pebs_guest", "mode");
	bool observe = mode && !strcmp(mode, "observe");

	free(mode);
	return observe;
}

static bool is_process(const struct guest *guest, const struct guest_process *process)
{
	return guest && guest->process.pid == process->pid &&
	       guest->process.start_time == process->start_time;
}

static void note_process(struct guest **link, const struct guest_process *process)
{
	while (*link && (*link)->process.pid <= process->pid && !is_process(*link, process))
		link = &(*link)->next;
	if (!is_process(*link, process)) {
		struct guest *guest = xreallocarray(NULL, 1, sizeof(*guest));

		*guest = (struct guest){ .name = guest_name(process->pid), .next = *link };
		*link = guest;
	}
	(*link)->process = *process;
	(*link)->ended = false;
}

static void find_guests(struct guest_watch *watch)
{
	struct guest_scan scan = guest_scan();

	for (struct guest *guest = watch->guests; guest; guest = guest->next)
		guest->ended = true;
	for (size_t i = 0; i < scan.count; i++)
		note_process(&watch->guests, &scan.processes[i]);
	watch->complete = scan.complete;
	free(scan.processes);
}

static void forget_ended(struct guest **link)
{
	while (*link) {
		struct guest *guest = *link;

		if (!guest->ended) {
			link = &guest->next;
			continue;
		}
		*link = guest->next;
		guest_meter_close(&guest->meter);
		free(guest->name);
		free(guest);
	}
}

static void read_meters(struct guest_watch *watch)
{
	for (struct guest *guest = watch->guests; guest; guest = guest->next)
		if (guest_is_measured(guest))
			guest_meter_read(&guest->meter, &watch->events);
}

void guest_watch_init(struct guest_watch *watch)
{
	struct rlimit files;

	/* A few VMs' threads outgrow the usual soft limit. */
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	*watch = (struct guest_watch){};
	guest_events_prepare(&watch->events);
	watch->cpus = xcalloc(watch->events.count, sizeof(*watch->cpus));
	find_guests(watch);
}

void guest_watch_begin(struct guest_watch *watch)
{
	const struct guest_events *events = &watch->events;

	forget_ended(&watch->guests);
	for (struct guest *guest = watch->guests; guest; guest = guest->next) {
		if (guest->meter.settled)
			continue;
		guest_meter_close(&guest->meter);
		guest->error = guest_meter_open(&guest->meter, events, guest->process.pid);
	}
	watch->observe_mode = in_observe_mode();

	/* Afresh each time, since perf ends a CPU's events for good when it goes offline. */
	for (size_t i = GUEST_FIRST_LOSS; i < events->count; i++)
		if (guest_cause_needs_cpus(events->event[i].cause))
			guest_cpus_start(&watch->cpus[i], &events->event[i].attr);

	/* Opening takes a while, and every VM's figures should be of the same time. */
	watch->start_ns = monotonic_ns();
	read_meters(watch);
}

void guest_watch_end(struct guest_watch *watch)
{
	watch->elapsed_ns = monotonic_ns() - watch->start_ns;
	read_meters(watch);
	for (size_t i = GUEST_FIRST_LOSS; i < watch->events.count; i++)
		guest_cpus_stop(&watch->cpus[i]);
	watch->observe_mode |= in_observe_mode();
	find_guests(watch);
}
