/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Judging a trace without decoding it.  The model keeps a copy of all that each
 * CPU outputs, and the workload notices when it runs and nothing is output.
 * One audit runs at a time.
 */
#ifndef SELFTESTS_PT_AUDIT_H
#define SELFTESTS_PT_AUDIT_H

#include "machine.h"
#include "pt_trace.h"

#define PT_NR_CPUS	2

/* Skips the test off the machine or beside pmuext.  Pins the caller to CPU 0. */
void pt_setup(void);

/*
 * Call before the event is enabled.  Until pt_audit_end(), output to any page
 * that is not in the buffer of @fenced ends the run.  That may be NULL.
 */
void pt_audit_begin(const struct pt_trace *fenced);
/* Call after pt_trace_finish(). */
void pt_audit_end(void);

/*
 * Runs code that would make about @bytes of trace, on the one CPU that the caller
 * is pinned to.  Returns whether all of it was traced; the audit notes any gap.
 */
bool pt_work(size_t bytes);
/* Whether the caller is being traced now.  The audit notes nothing. */
bool pt_is_traced(void);

/*
 * These judge the last audit, and explain a failure.  @cpu may be ANY_CPU for a
 * stream, which then holds the output of all of them.
 *
 * A sound stream has every byte that was output, in order, with nothing added
 * but padding, and a flag at each gap.  A sound snapshot has the newest bytes.
 */
bool pt_audit_sound(const struct pt_trace *trace, int cpu);
/* Sound, not empty, and with neither a gap nor a flag. */
bool pt_audit_complete(const struct pt_trace *trace, int cpu);

/* What @cpu output during the last audit. */
const uint8_t *pt_audit_output(int cpu, size_t *size);

/* Traces the caller for a while, through several PMIs: is the trace complete? */
bool pt_traces_well(const struct perf_event_attr *attr);

#endif
