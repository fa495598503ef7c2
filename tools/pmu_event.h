/* SPDX-License-Identifier: GPL-2.0 */
/* Opening and reading a PMU's events by the names that sysfs gives them. */
#ifndef TOOLS_PMU_EVENT_H
#define TOOLS_PMU_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ANY_TASK	(-1)
#define ANY_CPU		(-1)

struct pmu_count {
	uint64_t value;
	/* The value is complete only if these are equal. */
	uint64_t enabled_ns, running_ns;
	/* Samples that found the ring full. */
	uint64_t lost;
};

/* A disabled event, which pmu_event_read() can read. */
struct perf_event_attr pmu_event_attr(uint32_t type, uint64_t config);

/*
 * The same for what perf calls @pmu/@terms/.  Terms are separated by commas,
 * and each is an alias, FIELD=VALUE, or FIELD alone for 1.
 *
 * Returns 0, or -1 with errno set: ENOENT for an unknown PMU or name,
 * ERANGE for a value too wide for its field, EINVAL for one that is no number.
 */
int pmu_event_parse(struct perf_event_attr *attr, const char *pmu,
		    const char *terms);

/* Returns a descriptor that closes on exec, or -1 with errno set. */
int pmu_event_open(const struct perf_event_attr *attr, pid_t task, int cpu);

/* An error exits. */
void pmu_event_enable(int fd);
void pmu_event_disable(int fd);

/* Returns false for an event in its error state; any other error exits. */
bool pmu_event_read(int fd, struct pmu_count *count);

/* For an event that is not pinned, and so has no such state.  Any error exits. */
struct pmu_count pmu_event_count(int fd);

#endif
