// SPDX-License-Identifier: GPL-2.0
/*
 * extract_aux PERF_DATA: write the raw trace to files in this directory, and
 * print the PMU type of the event that made it.
 *
 *   aux.CPU             a CPU's buffer
 *   aux.thread.TID      a thread's
 *   sample.CPU.N.IP     the trace in the Nth sample, which was taken at IP
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "file.h"

/* The perf tool's own records; see its perf.data-file-format.txt. */
#define RECORD_AUXTRACE_INFO	70
#define RECORD_AUXTRACE		71

/* Each is 8 bytes, and they come in this order. */
#define BEFORE_IP	PERF_SAMPLE_IDENTIFIER
#define BEFORE_CPU	(BEFORE_IP | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
			 PERF_SAMPLE_TIME | PERF_SAMPLE_ID)
#define BEFORE_AUX	(BEFORE_CPU | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define REQUIRED	(PERF_SAMPLE_IP | PERF_SAMPLE_CPU | PERF_SAMPLE_AUX)

struct section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size;
	struct section attrs;
	struct section data;
};

struct auxtrace_info {
	struct perf_event_header header;
	uint32_t kind;
	uint32_t reserved;
	uint64_t pmu_type;
};

/* The trace follows, and is not counted in the header's size. */
struct auxtrace {
	struct perf_event_header header;
	uint64_t size;
	uint64_t offset;
	uint64_t reference;
	uint32_t index;
	int32_t tid;
	int32_t cpu;
	uint32_t reserved;
};

static void append(const char *name, const void *data, size_t size)
{
	FILE *file = fopen(name, "a");

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		err(EXIT_FAILURE, "%s", name);
}

static size_t save_buffer(const struct auxtrace *record)
{
	char name[32];

	if (record->cpu < 0)
		snprintf(name, sizeof(name), "aux.thread.%d", record->tid);
	else
		snprintf(name, sizeof(name), "aux.%d", record->cpu);
	append(name, record + 1, record->size);
	return record->size;
}

static void save_sample(const uint64_t *fields, uint64_t type)
{
	const uint64_t *aux = fields + __builtin_popcountll(type & BEFORE_AUX);
	static unsigned int count;
	char name[64];

	if ((type & REQUIRED) != REQUIRED || type & ~(BEFORE_AUX | PERF_SAMPLE_AUX))
		errx(EXIT_FAILURE, "cannot parse samples of type %#" PRIx64, type);

	snprintf(name, sizeof(name), "sample.%u.%06u.%" PRIx64,
		 (uint32_t)fields[__builtin_popcountll(type & BEFORE_CPU)], count++,
		 fields[__builtin_popcountll(type & BEFORE_IP)]);
	append(name, aux + 1, *aux);
}

static uint64_t aux_sample_type(const uint8_t *file)
{
	const struct file_header *header = (const void *)file;

	for (size_t at = 0; at < header->attrs.size; at += header->attr_size) {
		const struct perf_event_attr *attr =
			(const void *)(file + header->attrs.offset + at);

		if (attr->sample_type & PERF_SAMPLE_AUX)
			return attr->sample_type;
	}
	return 0;
}

int main(int argc, char **argv)
{
	const struct file_header *header;
	uint64_t sample_type;
	struct file file;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: extract_aux PERF_DATA");
	file = file_map(argv[1]);
	header = (const void *)file.data;
	if (file.size < sizeof(*header) ||
	    memcmp(header->magic, "PERFILE2", sizeof(header->magic)) ||
	    header->data.offset + header->data.size > file.size)
		errx(EXIT_FAILURE, "%s is not a complete perf.data", argv[1]);
	sample_type = aux_sample_type(file.data);

	for (size_t at = 0; at < header->data.size; ) {
		const void *start = file.data + header->data.offset + at;
		const struct perf_event_header *record = start;
		const struct auxtrace_info *info = start;

		if (!record->size)
			errx(EXIT_FAILURE, "%s has an empty record", argv[1]);
		at += record->size;
		if (record->type == RECORD_AUXTRACE_INFO)
			printf("%" PRIu64 "\n", info->pmu_type);
		else if (record->type == RECORD_AUXTRACE)
			at += save_buffer(start);
		else if (record->type == PERF_RECORD_SAMPLE)
			save_sample(start + sizeof(*record), sample_type);
	}
	return EXIT_SUCCESS;
}
