/* SPDX-License-Identifier: GPL-2.0 */
/* Recording Processor Trace as perf does.  A failure ends the test. */
#ifndef SELFTESTS_PT_TRACE_H
#define SELFTESTS_PT_TRACE_H

#include <stddef.h>

#include "event.h"

#define PT_BUILT_IN	"intel_pt"
#define PT_PAGE		4096UL

/* A snapshot's buffer is mapped read-only, and overwrites itself. */
enum pt_mode {
	PT_STREAM,
	PT_SNAPSHOT,
};

/* The body of a PERF_RECORD_AUX. */
struct pt_chunk {
	uint64_t offset;
	uint64_t size;
	uint64_t flags;
};

struct pt_trace {
	int fd;
	enum pt_mode mode;
	struct perf_event_mmap_page *page;
	uint8_t *aux;
	size_t aux_size;

	/* What has been read so far.  These outlast pt_trace_close(). */
	uint8_t *bytes;
	size_t size;
	struct pt_chunk *chunks;
	size_t nr_chunks;
	unsigned int truncated;
	unsigned int partial;
	unsigned int starts;

	/* If set, this is given each PERF_RECORD_SAMPLE, without its header. */
	void (*on_sample)(const void *body);
};

/* The name that the loaded module's PMU has. */
const char *pt_our_pmu(void);
/* Valid until the next call. */
const char *pt_last_rejection(void);

/* A disabled event that traces user space, with timestamps. */
struct perf_event_attr pt_attr(const char *pmu);

/* Takes @fd over, and maps an AUX buffer of @size bytes. */
void pt_trace_map(struct pt_trace *trace, int fd, size_t size, enum pt_mode mode);
/* On the calling thread, with perf's watermark of a quarter of the buffer. */
void pt_trace_open(struct pt_trace *trace, const struct perf_event_attr *attr,
		   size_t size, enum pt_mode mode);
void pt_trace_enable(struct pt_trace *trace);
void pt_trace_disable(struct pt_trace *trace);
/* Takes perf's --filter syntax.  Returns 0 or a negative errno. */
__attribute__((__format__(printf, 2, 3)))
int pt_set_filter(int fd, const char *fmt, ...);

/* Reads all records and, of a stream, takes up to @limit bytes. */
void pt_trace_read(struct pt_trace *trace, size_t limit);

static inline void pt_trace_drain(struct pt_trace *trace)
{
	pt_trace_read(trace, SIZE_MAX);
}

/*
 * Disables the event and takes all that is left.  Of a snapshot, that is the
 * whole buffer, oldest byte first.
 */
void pt_trace_finish(struct pt_trace *trace);
void pt_trace_close(struct pt_trace *trace);
void pt_trace_free(struct pt_trace *trace);

bool pt_trace_has_psb_at(const struct pt_trace *trace, size_t offset);

#endif
