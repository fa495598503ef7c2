/* SPDX-License-Identifier: GPL-2.0 */
/* Opening and reading perf events. */
#ifndef SELFTESTS_EVENT_H
#define SELFTESTS_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PMU_SYSFS	"/sys/bus/event_source/devices"

/* Raw core events of Intel CPUs, as event | umask << 8. */
#define EVENT_CYCLES		0x003c
#define EVENT_INSTRUCTIONS	0x00c0
#define EVENT_BRANCHES		0x00c4
#define EVENT_LOADS		0x81d0
#define EVENT_STORES		0x82d0

#define THIS_TASK	0
#define ANY_TASK	(-1)
#define ANY_CPU		(-1)
#define NO_GROUP	(-1)

struct event_count {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/*
 * These describe an enabled counting event that event_read() can read.  Names
 * are looked up in sysfs as perf does, and an unknown one ends the test.
 */
struct perf_event_attr event_attr_raw(uint64_t config);
struct perf_event_attr event_attr_of(const char *pmu);
struct perf_event_attr event_attr_named(const char *pmu, const char *alias);

/* These return a descriptor or a negative errno. */
int event_try_open_in(const struct perf_event_attr *attr, pid_t task, int cpu,
		      int group, unsigned long flags);
int event_try_open(const struct perf_event_attr *attr, pid_t task, int cpu);
/* Ends the test on failure. */
int event_open(const struct perf_event_attr *attr, pid_t task, int cpu);

/* Returns false for a pinned event that perf has put in its error state. */
bool event_read(int fd, struct event_count *count);
/* The value alone.  Ends the test if there is none. */
uint64_t event_value(int fd);

#endif
