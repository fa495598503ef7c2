/* SPDX-License-Identifier: GPL-2.0 */
/* Lossless tracing: who may ask for it, and when the traced thread has to wait. */
#ifndef PMUEXT_PT_LOSSLESS_H
#define PMUEXT_PT_LOSSLESS_H

#include <linux/sizes.h>

#include "terms.h"

/* With this many regions, a quarter of the buffer is left for a late PMI. */
#define PT_LOSSLESS_MIN_SIZE	SZ_64K

struct perf_output_handle;
struct pmuext_feature;

int pt_lossless_start(struct pmuext_feature *feature);
void pt_lossless_stop(void);

/* For pt_terms_get() and pt_terms_put(). */
int pt_lossless_get(struct pt_terms *terms, struct perf_event *event);
void pt_lossless_put(const struct pt_terms *terms, struct perf_event *event);

/* Whether a new buffer will do for the event. A refusal is recorded. */
bool pt_lossless_accepts(unsigned long size, bool snapshot);

/*
 * For the tracer, as it opens a transaction on a buffer of @size bytes; in any context
 * with IRQs off. Brings the next PMI forward to where a wait may be due. Returns
 * whether tracing is to stay off, as it is when the thread will wait before it runs user code.
 */
bool pt_lossless_begin(struct perf_output_handle *handle, unsigned long size, bool snapshot);

/* Likewise, where perf has found no room at all. */
void pt_lossless_overrun(struct perf_event *event);

#endif /* PMUEXT_PT_LOSSLESS_H */
