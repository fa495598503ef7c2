// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <unistd.h>
#include <x86intrin.h>

#include "attempt.h"
#include "event.h"
#include "require.h"
#include "smi_port.h"
#include "sysfs.h"
#include "watch.h"

#define TRACEFS		"/sys/kernel/tracing"
#define WRITE_MSR_ID	TRACEFS "/events/msr/write_msr/id"
#define WINDOW_NS	NS_PER_MS
/* For the quiet windows, however short the wait for SMIs is. */
#define PATIENCE_NS	(2000 * NS_PER_MS)

/* In the order of the group.  With the count alone, it ends early. */
enum member { SWITCHES, SMIS, PAUSES, TSC, APERF, CYCLES, MPERF, REF, NR_MEMBERS };

struct reading {
	uint64_t count;
	uint64_t values[NR_MEMBERS];
};

static int leader = NO_GROUP;
static uint64_t window_ticks;

static int join(struct perf_event_attr attr, const char *name)
{
	int fd;

	attr.read_format = PERF_FORMAT_GROUP;
	attr.pinned = leader == NO_GROUP;
	attr.disabled = leader == NO_GROUP;
	fd = event_try_open_in(&attr, ANY_TASK, options.cpu, leader, 0);
	if (fd < 0)
		ktap_skip_all("perf refuses to count %s: %s", name, strerror(-fd));
	return fd;
}

static void join_named(const char *pmu, const char *alias)
{
	char text[128];

	if (sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/events/%s", pmu, alias))
		ktap_skip_all("the kernel has no event %s/%s/", pmu, alias);
	join(event_attr_named(pmu, alias), alias);
}

/* A PMI, or perf's scheduling, stops the counters just as SMM does. */
static void join_pauses(void)
{
	struct perf_event_attr attr = event_attr_raw(0);
	char id[16];

	if (access(WRITE_MSR_ID, R_OK) && !unshare(CLONE_NEWNS) &&
	    !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		mount("tracefs", TRACEFS, "tracefs", 0, NULL);
	if (sysfs_read(id, sizeof(id), WRITE_MSR_ID))
		ktap_skip_all("the tracepoint msr:write_msr is out of reach");
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = atoi(id);
	if (ioctl(join(attr, "writes of MSRs"), PERF_EVENT_IOC_SET_FILTER, "msr == 0x38f"))
		ktap_bail("filtering msr:write_msr: %m");
}

static bool list_has(char *list, int cpu)
{
	while (*list) {
		long first = strtol(list, &list, 10);
		long last = *list == '-' ? strtol(list + 1, &list, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
		list += !!*list;
	}
	return false;
}

static const char *core_pmu(void)
{
	char list[4096];

	if (sysfs_read(list, sizeof(list), PMU_SYSFS "/cpu_core/cpus"))
		return "cpu";
	return list_has(list, options.cpu) ? "cpu_core" : "cpu_atom";
}

void watch_open_count(void)
{
	struct perf_event_attr switches = event_attr_raw(PERF_COUNT_SW_CONTEXT_SWITCHES);
	uint64_t ticks = __rdtsc(), ns = now_ns();

	switches.type = PERF_TYPE_SOFTWARE;
	leader = join(switches, "context switches");
	join_named("smm", "smi_count");
	usleep(20000);
	window_ticks = (double)(__rdtsc() - ticks) / (now_ns() - ns) * WINDOW_NS;
}

void watch_open_clocks(void)
{
	require_durations();
	watch_open_count();
	join_pauses();
	join_named("msr", "tsc");
	join_named("msr", "aperf");
	join_named(core_pmu(), "cpu-cycles");
	join_named("msr", "mperf");
	join_named(core_pmu(), "ref-cycles");
}

static void take_reading(struct reading *reading)
{
	*reading = (struct reading){};
	if (read(leader, reading, sizeof(*reading)) <= 0)
		ktap_skip_all("this CPU has no free counter of cycles or reference cycles");
}

/* Returns the longest that it was held up. */
static uint64_t spin(bool raise)
{
	uint64_t start = __rdtsc(), last = start, longest = 0;

	while (last - start < window_ticks) {
		uint64_t now;

		if (raise)
			smi_port_raise();
		raise = false;
		now = __rdtsc();
		longest = MAX(longest, now - last);
		last = now;
	}
	return longest;
}

/* Each edge is read twice, so that what happens during a reading is seen. */
static bool take_window(struct window *window, bool sleeps)
{
	struct reading before, first, last, after;
	uint64_t start = __rdtsc();

	take_reading(&before);
	take_reading(&first);
	if (sleeps)
		usleep(WINDOW_NS / 1000);
	else
		window->stall = spin(window->raised);
	take_reading(&last);
	take_reading(&after);

	window->span = __rdtsc() - start;
	window->smis = last.values[SMIS] - first.values[SMIS];
	window->tsc = last.values[TSC] - first.values[TSC];
	window->aperf = last.values[APERF] - first.values[APERF];
	window->cycles = last.values[CYCLES] - first.values[CYCLES];
	window->mperf = last.values[MPERF] - first.values[MPERF];
	window->ref = last.values[REF] - first.values[REF];
	return after.values[SMIS] - before.values[SMIS] == window->smis &&
	       after.values[PAUSES] == before.values[PAUSES] &&
	       (sleeps || after.values[SWITCHES] == before.values[SWITCHES]);
}

static void keep(struct watch *watch, const struct window *window)
{
	struct windows *kind = window->smis ? &watch->with_smis : &watch->quiet;

	if (watch->visit)
		watch->visit(window);
	if (kind->count < WATCH_KEPT)
		kind->at[kind->count++] = *window;
}

static bool goes_on(const struct watch *watch, uint64_t ns, int to_raise)
{
	if (ns < PATIENCE_NS && (watch->quiet.count < WATCH_KEPT || to_raise))
		return true;
	return watch->wants_smis && !options.raise_smis && watch->with_smis.count < WATCH_KEPT &&
	       ns < options.smi_wait_s * 1000 * NS_PER_MS;
}

void watch_run(struct watch *watch)
{
	int to_raise = watch->wants_smis && options.raise_smis ? WATCH_KEPT : 0;
	uint64_t start = now_ns();

	if (to_raise)
		smi_port_open();
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	for (unsigned int i = 0; goes_on(watch, now_ns() - start, to_raise); i++) {
		struct window window = { .raised = to_raise && i % 2 };

		to_raise -= window.raised;
		if (take_window(&window, watch->sleeps))
			keep(watch, &window);
	}
	if (watch->quiet.count < WATCH_KEPT)
		ktap_skip_all(TOO_BUSY);
}

void watch_require_smis(const struct watch *watch)
{
	if (watch->with_smis.count)
		return;
	if (options.raise_smis)
		ktap_skip_all("the firmware's port raised no SMI that was counted");
	ktap_skip_all("no SMI came in %d s; see --smi-wait and --raise-smis", options.smi_wait_s);
}

static int compare(const void *one, const void *other)
{
	const int64_t *a = one, *b = other;

	return (*a > *b) - (*a < *b);
}

int64_t watch_median(const struct windows *windows, int64_t (*measure)(const struct window *))
{
	int64_t values[WATCH_KEPT] = {};

	for (int i = 0; i < windows->count; i++)
		values[i] = measure(&windows->at[i]);
	qsort(values, windows->count, sizeof(*values), compare);
	return values[windows->count / 2];
}
