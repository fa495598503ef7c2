// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sysfs.h"
#include "tracepoint.h"
#include "util.h"

/* A page of control, and a power of two for data. */
#define RING_SIZE ((1 + 16) * 4096)

struct sample {
	struct perf_event_header header;
	uint32_t size;
	char record[UINT16_MAX];
};

static char *read_event_file(const char *name, const char *file)
{
	char *dir = xasprintf(TRACEFS "/events/%s", name);
	char *text = sysfs_read(dir, file);

	free(dir);
	return text;
}

int tracepoint_attr(struct perf_event_attr *attr, const char *name)
{
	char *id = read_event_file(name, "id");

	if (!id)
		return -1;
	*attr = pmu_event_attr(PERF_TYPE_TRACEPOINT, strtoull(id, NULL, 10));
	attr->sample_type = PERF_SAMPLE_RAW;
	attr->sample_period = 1;
	free(id);
	return 0;
}

/* A line of the format is "field:TYPE NAME; offset:N; size:N; signed:N;". */
int tracepoint_find_field(struct tracepoint_field *field, const char *name,
			  const char *field_name)
{
	char *format = read_event_file(name, "format");
	char *label, *line;
	bool found;

	if (!format)
		return -1;
	label = xasprintf(" %s;", field_name);
	line = strstr(format, label);
	found = line && sscanf(line + strlen(label), " offset:%u; size:%u;",
			       &field->offset, &field->size) == 2 &&
		field->size <= sizeof(uint64_t);
	free(label);
	free(format);
	errno = ENOENT;
	return found ? 0 : -1;
}

int tracepoint_open(struct tracepoint_reader *reader,
		    const struct perf_event_attr *attr, int cpu)
{
	int fd = pmu_event_open(attr, ANY_TASK, cpu);
	void *ring;

	if (fd < 0)
		return -1;
	/* Being writable, it makes the kernel drop records and not overwrite them. */
	ring = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		close(fd);
		return -1;
	}
	*reader = (struct tracepoint_reader){ fd, ring };
	return 0;
}

void tracepoint_close(struct tracepoint_reader *reader)
{
	munmap(reader->ring, RING_SIZE);
	close(reader->fd);
}

static void copy_from_tail(void *to, const struct perf_event_mmap_page *ring,
			   size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t start = ring->data_tail % ring->data_size;
	size_t room = ring->data_size - start;
	size_t first = size < room ? size : room;

	memcpy(mempcpy(to, data + start, first), data, size - first);
}

const void *tracepoint_next(struct tracepoint_reader *reader)
{
	struct perf_event_mmap_page *ring = reader->ring;
	static struct sample sample;

	while (ring->data_tail != __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
		copy_from_tail(&sample, ring, sizeof(sample.header));
		copy_from_tail(&sample, ring, sample.header.size);
		__atomic_store_n(&ring->data_tail, ring->data_tail + sample.header.size,
				 __ATOMIC_RELEASE);
		if (sample.header.type == PERF_RECORD_SAMPLE)
			return sample.record;
	}
	return NULL;
}

uint64_t tracepoint_value(const void *record, const struct tracepoint_field *field)
{
	uint64_t value = 0;

	/* x86 is little-endian. */
	memcpy(&value, (const char *)record + field->offset, field->size);
	return value;
}
