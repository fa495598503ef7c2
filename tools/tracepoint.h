/* SPDX-License-Identifier: GPL-2.0 */
/* Receiving a tracepoint's records through perf, with the layout from tracefs. */
#ifndef TOOLS_TRACEPOINT_H
#define TOOLS_TRACEPOINT_H

#include "pmu_event.h"

#define TRACEFS "/sys/kernel/tracing"

/* An unsigned number in a record. */
struct tracepoint_field {
	unsigned int offset, size;
};

/* One CPU's records. */
struct tracepoint_reader {
	int fd;
	struct perf_event_mmap_page *ring;
};

/* @name is SYSTEM/EVENT.  These three return 0, or -1 with errno set. */
int tracepoint_attr(struct perf_event_attr *attr, const char *name);
int tracepoint_find_field(struct tracepoint_field *field, const char *name,
			  const char *field_name);
int tracepoint_open(struct tracepoint_reader *reader,
		    const struct perf_event_attr *attr, int cpu);

void tracepoint_close(struct tracepoint_reader *reader);

/* The oldest unread record, which lasts until the next call, or NULL. */
const void *tracepoint_next(struct tracepoint_reader *reader);

uint64_t tracepoint_value(const void *record, const struct tracepoint_field *field);

#endif
