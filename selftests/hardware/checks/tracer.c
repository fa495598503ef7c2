// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sysfs.h"
#include "tracer.h"

struct perf_event_attr tracer_attr(void)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());

	attr.config = 0;
	return attr;
}

int tracer_open(const struct perf_event_attr *attr, pid_t task)
{
	int fd = event_try_open(attr, task, options.cpu);

	if (fd == -EBUSY)
		ktap_skip_all("Intel PT is in use, or cannot be: %s", pt_last_rejection());
	if (fd == -EACCES || fd == -EPERM)
		ktap_skip_all("lockdown or a security module forbids the trace");
	if (fd < 0)
		ktap_bail("opening a trace: %s; the last refusal was '%s'", strerror(-fd),
			  pt_last_rejection());
	return fd;
}

/* perf allows a task one trace, so this one is our parent's.  It is never enabled. */
void tracer_require(void)
{
	struct perf_event_attr attr = tracer_attr();

	tracer_open(&attr, getppid());
}

unsigned long tracer_capability(const char *name)
{
	char text[32];

	sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/caps/%s", pt_our_pmu(), name);
	return strtoul(text, NULL, 16);
}

void tracer_map(struct pt_trace *trace, const struct perf_event_attr *attr, size_t pages,
		enum pt_mode mode)
{
	pt_trace_map(trace, tracer_open(attr, THIS_TASK), pages * PT_PAGE, mode);
}

void tracer_loop(struct pt_trace *trace, uint64_t rounds)
{
	pt_trace_enable(trace);
	loop_run(rounds);
	pt_trace_disable(trace);
}

enum outcome tracer_end(struct pt_trace *trace, enum outcome outcome)
{
	pt_trace_close(trace);
	pt_trace_free(trace);
	return outcome;
}
