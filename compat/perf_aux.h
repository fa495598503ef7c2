/* SPDX-License-Identifier: GPL-2.0 */
/* What a driver with an AUX buffer needs of perf, and is not exported. */
#ifndef PMUEXT_PERF_AUX_H
#define PMUEXT_PERF_AUX_H

#include <linux/irq_work.h>
#include <linux/perf_event.h>

#include "probes.h"

struct pmuext_feature;

/* Where this is missing, large chunks are what every driver gets. */
#ifndef PERF_PMU_CAP_AUX_PREFER_LARGE
#define PERF_PMU_CAP_AUX_PREFER_LARGE	0
#endif

#ifdef PERF_PMU_CAP_AUX_PAUSE
static __always_inline bool pmuext_aux_paused(const struct perf_event *event)
{
	return READ_ONCE(event->hw.aux_paused);
}
#else
#define PERF_PMU_CAP_AUX_PAUSE	0
#define PERF_EF_PAUSE		0
#define PERF_EF_RESUME		0

static __always_inline bool pmuext_aux_paused(const struct perf_event *event)
{
	return false;
}
#endif

/*
 * Have perf disable an active event, from any context on its CPU. perf means to
 * do so when a buffer is full, but older kernels forget on CPU 0, and some wait
 * for the next context switch. The reader's PERF_EVENT_IOC_ENABLE would then
 * find the event enabled, and do nothing.
 */
static inline void pmuext_disable_inatomic(struct perf_event *event)
{
	event->pending_disable = 1;
#ifdef HAVE_PENDING_DISABLE_IRQ
	irq_work_queue(&event->pending_disable_irq);
#else
	irq_work_queue(&event->pending_irq);
#endif
}

/* For a feature's start(), before the rest: find the layout of a buffer. */
int pmuext_aux_attach(struct pmuext_feature *feature);

/* The reader's position now, which may be anything. @handle is an open one. */
unsigned long pmuext_aux_tail(const struct perf_output_handle *handle);

/*
 * These two need no handle, but IRQs off. The first gives the bytes that the reader has
 * yet to take, and the @size of the AUX area, which is 0 if none is mapped.
 */
unsigned long pmuext_aux_unread(const struct perf_event *event, unsigned long *size);
void pmuext_aux_wake_reader(struct perf_event *event);

/* Append @size bytes to the record being written; zeros, if @data is NULL. */
void pmuext_output_copy(struct perf_output_handle *handle, const void *data,
			unsigned long size);

#endif /* PMUEXT_PERF_AUX_H */
