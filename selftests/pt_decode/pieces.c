// SPDX-License-Identifier: GPL-2.0
/*
 * pieces PMU CONFIG1 ROUNDS: enables and disables one event, as a fuzzer does around
 * each input, and leaves the trace of each round in /pmuext/out/piece.ROUND.
 */
#include <stdio.h>
#include <stdlib.h>

#include "cpu.h"
#include "ktap.h"
#include "pt_trace.h"

static volatile unsigned int sink;

static __attribute__((__noipa__)) void take_input(unsigned int input)
{
	for (; input; input /= 2)
		if (input % 2)
			sink++;
}

static void save_piece(unsigned int round, const void *bytes, size_t size)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/pmuext/out/piece.%04u", round);
	file = fopen(path, "w");
	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
		ktap_bail("%s: %m", path);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr;
	struct pt_trace trace;

	if (argc != 4)
		ktap_bail("usage: pieces PMU CONFIG1 ROUNDS");
	attr = pt_attr(argv[1]);
	attr.config1 = strtoull(argv[2], NULL, 0);
	cpu_pin(0);
	pt_trace_open(&trace, &attr, 16 * PT_PAGE, PT_STREAM);

	for (int round = 0; round < atoi(argv[3]); round++) {
		size_t start = trace.size;

		pt_trace_enable(&trace);
		take_input(round * 2654435761U);
		pt_trace_disable(&trace);
		pt_trace_drain(&trace);
		save_piece(round, trace.bytes + start, trace.size - start);
	}
	pt_trace_close(&trace);
	return trace.truncated || trace.partial;
}
