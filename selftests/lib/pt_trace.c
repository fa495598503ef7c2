// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "module.h"
#include "pt_config.h"
#include "pt_trace.h"
#include "sysfs.h"

#define DATA_SIZE	(16 * PT_PAGE)

static const char *read_feature_file(char *text, size_t size, const char *name)
{
	return sysfs_must_read(text, size, PMUEXT_SYSFS "/intel_pt/%s", name);
}

const char *pt_our_pmu(void)
{
	static char name[32];

	return read_feature_file(name, sizeof(name), "pmu");
}

const char *pt_last_rejection(void)
{
	static char reason[512];

	return read_feature_file(reason, sizeof(reason), "last_rejection");
}

struct perf_event_attr pt_attr(const char *pmu)
{
	struct perf_event_attr attr = event_attr_of(pmu);

	attr.config = PT_TSC;
	attr.disabled = 1;
	attr.exclude_kernel = 1;
	return attr;
}

static void *map(int fd, size_t offset, size_t size, bool writable)
{
	void *memory = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0),
			    MAP_SHARED, fd, offset);

	if (memory == MAP_FAILED)
		ktap_bail("mapping %zu bytes of an event: %m", size);
	return memory;
}

void pt_trace_map(struct pt_trace *trace, int fd, size_t size, enum pt_mode mode)
{
	*trace = (struct pt_trace){ .fd = fd, .mode = mode, .aux_size = size };
	trace->page = map(fd, 0, PT_PAGE + DATA_SIZE, true);
	trace->page->aux_offset = PT_PAGE + DATA_SIZE;
	trace->page->aux_size = size;
	trace->aux = map(fd, PT_PAGE + DATA_SIZE, size, mode == PT_STREAM);
}

void pt_trace_open(struct pt_trace *trace, const struct perf_event_attr *attr,
		   size_t size, enum pt_mode mode)
{
	struct perf_event_attr own = *attr;

	own.aux_watermark = own.aux_watermark ?: size / 4;
	pt_trace_map(trace, event_open(&own, THIS_TASK, ANY_CPU), size, mode);
}

void pt_trace_enable(struct pt_trace *trace)
{
	if (ioctl(trace->fd, PERF_EVENT_IOC_ENABLE, 0))
		ktap_bail("enabling a trace: %m");
}

void pt_trace_disable(struct pt_trace *trace)
{
	if (ioctl(trace->fd, PERF_EVENT_IOC_DISABLE, 0))
		ktap_bail("disabling a trace: %m");
}

int pt_set_filter(int fd, const char *fmt, ...)
{
	char filter[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(filter, sizeof(filter), fmt, args);
	va_end(args);
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ? -errno : 0;
}

static void copy_from_ring(void *to, const void *ring, size_t ring_size,
			   uint64_t position, size_t size)
{
	size_t offset = position % ring_size;
	size_t first = MIN(size, ring_size - offset);

	memcpy(to, ring + offset, first);
	memcpy(to + first, ring, size - first);
}

static void *resize(void *memory, size_t size)
{
	memory = realloc(memory, size);
	if (!memory)
		ktap_bail("out of memory");
	return memory;
}

static void add_chunk(struct pt_trace *trace, const struct pt_chunk *chunk)
{
	trace->chunks = resize(trace->chunks, ++trace->nr_chunks * sizeof(*chunk));
	trace->chunks[trace->nr_chunks - 1] = *chunk;
	trace->truncated += !!(chunk->flags & PERF_AUX_FLAG_TRUNCATED);
	trace->partial += !!(chunk->flags & PERF_AUX_FLAG_PARTIAL);
}

static void read_records(struct pt_trace *trace)
{
	static uint64_t body[DATA_SIZE / sizeof(uint64_t)];
	struct perf_event_mmap_page *page = trace->page;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const void *ring = (void *)page + PT_PAGE;
	struct perf_event_header header;

	for (uint64_t tail = page->data_tail; tail != head; tail += header.size) {
		copy_from_ring(&header, ring, DATA_SIZE, tail, sizeof(header));
		copy_from_ring(body, ring, DATA_SIZE, tail + sizeof(header),
			       header.size - sizeof(header));

		if (header.type == PERF_RECORD_AUX)
			add_chunk(trace, (struct pt_chunk *)body);
		else if (header.type == PERF_RECORD_ITRACE_START)
			trace->starts++;
		else if (header.type == PERF_RECORD_SAMPLE && trace->on_sample)
			trace->on_sample(body);
		else if (header.type == PERF_RECORD_LOST)
			ktap_bail("the test was too slow to read perf's records");
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static void take_bytes(struct pt_trace *trace, uint64_t position, size_t size)
{
	if (size > trace->aux_size)
		ktap_bail("%zu bytes are said to wait in a buffer of %zu", size,
			  trace->aux_size);
	if (!size)
		return;

	trace->bytes = resize(trace->bytes, trace->size + size);
	copy_from_ring(trace->bytes + trace->size, trace->aux, trace->aux_size,
		       position, size);
	trace->size += size;
}

static uint64_t aux_head(const struct pt_trace *trace)
{
	return __atomic_load_n(&trace->page->aux_head, __ATOMIC_ACQUIRE);
}

void pt_trace_read(struct pt_trace *trace, size_t limit)
{
	/* The head first: the record of each byte before it is then there. */
	uint64_t head = aux_head(trace);

	read_records(trace);
	if (trace->mode == PT_SNAPSHOT)
		return;

	take_bytes(trace, trace->size, MIN(head - trace->size, limit));
	__atomic_store_n(&trace->page->aux_tail, trace->size, __ATOMIC_RELEASE);
}

void pt_trace_finish(struct pt_trace *trace)
{
	pt_trace_disable(trace);
	pt_trace_drain(trace);
	if (trace->mode == PT_SNAPSHOT)
		take_bytes(trace, aux_head(trace), trace->aux_size);
}

void pt_trace_close(struct pt_trace *trace)
{
	munmap(trace->aux, trace->aux_size);
	munmap(trace->page, PT_PAGE + DATA_SIZE);
	close(trace->fd);
}

void pt_trace_free(struct pt_trace *trace)
{
	free(trace->bytes);
	free(trace->chunks);
}

bool pt_trace_has_psb_at(const struct pt_trace *trace, size_t offset)
{
	static const uint64_t psb[] = { 0x8202820282028202, 0x8202820282028202 };

	return offset + sizeof(psb) <= trace->size &&
	       !memcmp(trace->bytes + offset, psb, sizeof(psb));
}
