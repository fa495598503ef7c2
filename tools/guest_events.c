// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "feature.h"
#include "guest_events.h"
#include "text.h"

#define PMU		"pebs_guest"
#define LOSS_PREFIX	"lost_"
#define LOSS_SUFFIX	"_ns"

static const char *const fixed_names[GUEST_FIRST_LOSS] = {
	[GUEST_YIELD_PINNED] = "yield_pinned",
	[GUEST_YIELD_SLICE] = "yield_slice",
	[GUEST_ACTIVE_NS] = "active_ns",
};

static void add_event(struct guest_events *events, const char *name, const char *cause)
{
	struct guest_event event = { .cause = cause };

	if (pmu_event_parse(&event.attr, PMU, name)) {
		if (errno != ENOENT)
			text_fail("cannot read " PMU "/%s/: %m", name);
		text_say("the loaded module is older than this command: it has no " PMU "/%s/", name);
		text_fail("install the module that came with the command, and " RELOAD_MODULE);
	}
	event.attr.disabled = false;
	events->event = xreallocarray(events->event, events->count + 1, sizeof(event));
	events->event[events->count++] = event;
}

/* Taking them from sysfs keeps the shares true with a module that has more causes. */
static void add_losses(struct guest_events *events)
{
	char **names = sysfs_list(PMU_SYSFS "/" PMU "/events");

	if (!names)
		err(EXIT_FAILURE, "cannot list the events of " PMU);
	for (char **name = names; *name; name++) {
		int length = strlen(*name) - strlen(LOSS_PREFIX LOSS_SUFFIX);

		if (!fnmatch(LOSS_PREFIX "*" LOSS_SUFFIX, *name, 0))
			add_event(events, *name,
				  xasprintf("%.*s", length, *name + strlen(LOSS_PREFIX)));
	}
	sysfs_free_list(names);
}

/*
 * The first event to open and the last to close patch kernel text, so one stays
 * open until we exit.  It also tells of missing privilege when there is no VM.
 */
static void hold_pmu(struct perf_event_attr attr)
{
	attr.disabled = true;
	if (pmu_event_open(&attr, getpid(), ANY_CPU) >= 0)
		return;
	if (errno == EACCES || errno == EPERM)
		errx(EXIT_FAILURE, "measuring VMs needs root, or for your own VMs CAP_PERFMON");
	err(EXIT_FAILURE, "cannot open an event of " PMU);
}

void guest_events_prepare(struct guest_events *events)
{
	feature_require_with_advice(PMU);
	*events = (struct guest_events){};
	for (int i = 0; i < GUEST_FIRST_LOSS; i++)
		add_event(events, fixed_names[i], NULL);
	add_losses(events);
	hold_pmu(events->event[GUEST_ACTIVE_NS].attr);
}
