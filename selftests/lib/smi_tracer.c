// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ktap.h"
#include "smi_tracer.h"
#include "sysfs.h"

#define MAP_SIZE	((1 + 8) * 4096)
#define WINDOW_US	4000

struct sample {
	struct perf_event_header header;
	uint32_t size;
	char raw[];
};

struct perf_event_attr smi_tracer_attr(void)
{
	struct perf_event_attr attr;
	char id[16];

	if (sysfs_read(id, sizeof(id), SMI_TRACEPOINT "/id"))
		ktap_bail("there is no " SMI_TRACEPOINT);
	attr = event_attr_raw(atoi(id));
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_RAW;
	return attr;
}

void smi_tracer_open(struct smi_tracer *tracer, int cpu)
{
	struct perf_event_attr attr = smi_tracer_attr();

	tracer->fd = event_open(&attr, ANY_TASK, cpu);
	tracer->page = mmap(NULL, MAP_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, tracer->fd, 0);
	if (tracer->page == MAP_FAILED)
		ktap_bail("mapping the tracepoint's buffer: %m");
}

void smi_tracer_close(struct smi_tracer *tracer)
{
	munmap(tracer->page, MAP_SIZE);
	close(tracer->fd);
}

int smi_tracer_take(struct smi_tracer *tracer, struct smi_record records[], int room)
{
	struct perf_event_mmap_page *page = tracer->page;
	uint64_t head;
	int count;

	usleep(2 * WINDOW_US);
	head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	if (head > page->data_size)
		ktap_bail("too many records of pmuext:smi");

	memset(records, 0, room * sizeof(*records));
	for (count = 0; page->data_tail < head; count++) {
		const struct sample *sample = (void *)page + page->data_offset + page->data_tail;

		if (sample->header.type != PERF_RECORD_SAMPLE || sample->size < sizeof(*records))
			ktap_bail("a record of type %u is no SMI", sample->header.type);
		if (count < room)
			memcpy(&records[count], sample->raw, sizeof(*records));
		page->data_tail += sample->header.size;
	}
	return count;
}
