// SPDX-License-Identifier: GPL-2.0
/*
 * workload ROUNDS: run the loop, then print the address of its load, and what
 * the model counted in user mode meanwhile.
 */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "ktap.h"
#include "loop.h"
#include "machine.h"

static const char *const truths[] = {
	"user.instructions", "user.cycles", "user.ref_cycles", "user.branches",
};

#define NR_TRUTHS (sizeof(truths) / sizeof(*truths))

int main(int argc, char **argv)
{
	uint64_t counts[NR_TRUTHS];
	int cpu = sched_getcpu();

	if (argc != 2)
		ktap_bail("usage: workload ROUNDS");

	for (size_t i = 0; i < NR_TRUTHS; i++)
		counts[i] = machine_get(truths[i], cpu);
	loop_run(atol(argv[1]));
	for (size_t i = 0; i < NR_TRUTHS; i++)
		counts[i] = machine_get(truths[i], cpu) - counts[i];

	printf("load %" PRIxPTR "\n", (uintptr_t)loop_load);
	for (size_t i = 0; i < NR_TRUTHS; i++)
		printf("%s %" PRIu64 "\n", truths[i], counts[i]);
	return 0;
}
