// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdint.h>
#include <stdio.h>

#include "bench.h"
#include "machine.h"

/* A batch must be much shorter than a timer tick, so that most escape one. */
#define SHORT_BATCH	2
#define LONG_BATCH	12
#define BATCHES		16

static uint64_t cheapest_batch(bench_fn *fn, void *context, unsigned int times)
{
	uint64_t cheapest = UINT64_MAX;
	int cpu = sched_getcpu();

	for (int i = 0; i < BATCHES; i++) {
		uint64_t cost, start = machine_get("all.instructions", cpu);

		fn(context, times);
		cost = machine_get("all.instructions", cpu) - start;
		if (cost < cheapest)
			cheapest = cost;
	}
	return cheapest;
}

double bench_instructions(bench_fn *fn, void *context)
{
	double few = cheapest_batch(fn, context, SHORT_BATCH);
	double many = cheapest_batch(fn, context, LONG_BATCH);

	return (many - few) / (LONG_BATCH - SHORT_BATCH);
}

void bench_report(const char *description, double stock, double pmuext,
		  const char *limit)
{
	printf("bench\t%s\t%.0f\t%.0f\t%s\n", description, stock, pmuext, limit);
	fflush(stdout);
}
