/* SPDX-License-Identifier: GPL-2.0 */
/* An AUX buffer: its life cycle, and its bytes. */
#ifndef PMUEXT_PT_BUFFER_H
#define PMUEXT_PT_BUFFER_H

#include <linux/perf_event.h>

#include "topa.h"

#define PT_BUFFER_MAGIC	0x70746275

/**
 * struct pt_buffer - the driver's side of an AUX buffer
 * @magic: by redirecting its output to an event of a third kind, an event can
 *	be handed the buffer of another AUX driver
 * @snapshot: whether it is overwritten, as opposed to a stream
 * @needs_psb: whether the next output has to begin with a sync point
 * @full: whether a loss has been flagged, and nothing written since
 * @topa: its layout
 * @pages: perf's
 * @claim: for the same reason, the buffer keeps the built-in driver locked
 *	out, and the module loaded: it can outlive its event
 *
 * perf lets one CPU at a time write to it, which owns the flags and @topa.
 */
struct pt_buffer {
	u64 magic;
	bool snapshot;
	bool needs_psb;
	bool full;
	struct pt_topa topa;
	void **pages;
	struct pt_claim *claim;
};

/* The PMU's callbacks. */
void *pt_buffer_create(struct perf_event *event, void **pages, int nr_pages,
		       bool snapshot);
void pt_buffer_destroy(void *data);

/* Write @size PAD packets at @position. They end within its page. */
void pt_buffer_pad(struct pt_buffer *buffer, unsigned long position,
		   unsigned long size);

/* Append the @size bytes before @offset to a sample. */
void pt_buffer_sample(const struct pt_buffer *buffer, unsigned long offset,
		      unsigned long size, struct perf_output_handle *sample);

#endif /* PMUEXT_PT_BUFFER_H */
