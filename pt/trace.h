/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing on this CPU. Everything here is called with IRQs off. */
#ifndef PMUEXT_PT_TRACE_H
#define PMUEXT_PT_TRACE_H

#include <linux/perf_event.h>

/* Once, before the rest, and in any context. */
void pt_trace_init(void);

/* The PMU's callbacks, and the PMI. The prefix tells them from the kernel's. */
int pmuext_pt_add(struct perf_event *event, int flags);
void pmuext_pt_del(struct perf_event *event, int flags);
void pmuext_pt_start(struct perf_event *event, int flags);
void pmuext_pt_stop(struct perf_event *event, int flags);
long pmuext_pt_snapshot_aux(struct perf_event *event,
			    struct perf_output_handle *sample,
			    unsigned long size);
void pmuext_pt_interrupt(void);

/*
 * For lossless tracing, and not from an NMI. resume() turns on a trace that was held
 * back; restart() commits it and looks anew at how much room there is.
 */
struct perf_event *pt_trace_event(void);
bool pt_trace_is_on(void);
void pt_trace_resume(void);
void pt_trace_restart(void);

/*
 * Reasons to keep off the registers. While there is one, an event can still be
 * scheduled, and its reader is told of a gap.
 */
enum pt_block {
	PT_BLOCK_DETACHED	= BIT(0),
	PT_BLOCK_VMX		= BIT(1),
	PT_BLOCK_SUSPEND	= BIT(2),
	PT_BLOCK_HALTED		= BIT(3),
};

void pt_trace_block(enum pt_block block);
void pt_trace_unblock(enum pt_block block);

/* Lift PT_BLOCK_DETACHED, which a CPU starts with: the registers are ours. */
void pt_trace_attach(unsigned int nr_ranges);

/* Stop for good. Unlike the rest, this may interrupt anything. */
void pt_trace_halt(void);

/* pt_dry_run(), with any trace set aside for the moment. */
int pt_trace_dry_run(u64 ctl);

#endif /* PMUEXT_PT_TRACE_H */
