/* SPDX-License-Identifier: GPL-2.0 */
/* Recording the tracepoint pmuext:smi as perf does.  A failure ends the test. */
#ifndef SELFTESTS_SMI_TRACER_H
#define SELFTESTS_SMI_TRACER_H

#include "event.h"

#define SMI_TRACEPOINT	"/sys/kernel/tracing/events/pmuext/smi"

enum smi_fault {
	SMI_FAULT_NONE,
	SMI_FAULT_UNSUPPORTED,
	SMI_FAULT_NOT_FROZEN,
	SMI_FAULT_NO_COUNTER,
};

struct smi_record {
	uint64_t common;
	uint64_t duration_ns;
	uint64_t error_ns;
	uint64_t cycles;
	uint64_t error_cycles;
	uint64_t window_ns;
	uint32_t count;
	uint32_t cpu;
	int32_t pid;
	uint32_t fault;
	char comm[16];
};

struct smi_tracer {
	int fd;
	struct perf_event_mmap_page *page;
};

struct perf_event_attr smi_tracer_attr(void);

/* It has room for 256 records in all its life. */
void smi_tracer_open(struct smi_tracer *tracer, int cpu);
void smi_tracer_close(struct smi_tracer *tracer);

/* Waits for the open window to end.  Returns how many new records there were. */
int smi_tracer_take(struct smi_tracer *tracer, struct smi_record records[], int room);

#endif
