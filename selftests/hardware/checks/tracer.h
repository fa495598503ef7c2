/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing ourselves with the module's PT driver, where others may want it too. */
#ifndef HARDWARE_TRACER_H
#define HARDWARE_TRACER_H

#include "attempt.h"
#include "loop.h"
#include "pt_config.h"
#include "pt_trace.h"

#define PT_NO_RETURN_COMPRESSION	(1ULL << 11)
/* A byte of trace holds no more rounds of loop_run() than this. */
#define ROUNDS_PER_BYTE			6

/* Without compression of returns, a round gives about 4 bytes. */
void returns_run(uint64_t rounds);

/* Call first, for events of a task.  It keeps others from taking PT between two traces. */
void tracer_require(void);
unsigned long tracer_capability(const char *name);
/* A disabled event of user space, with no timestamps. */
struct perf_event_attr tracer_attr(void);

/* On options.cpu.  Skips the check if PT is busy or forbidden, and else ends it on failure. */
int tracer_open(const struct perf_event_attr *attr, pid_t task);
/* Of this thread, and disabled. */
void tracer_map(struct pt_trace *trace, const struct perf_event_attr *attr, size_t pages,
		enum pt_mode mode);
/* Enables the event for so many rounds of loop_run(). */
void tracer_loop(struct pt_trace *trace, uint64_t rounds);
/* Frees the trace, and returns @outcome. */
enum outcome tracer_end(struct pt_trace *trace, enum outcome outcome);

#endif
