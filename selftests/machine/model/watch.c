// SPDX-License-Identifier: GPL-2.0
/* What chosen functions cost, with all that they call. */
#include <errno.h>

#include "value.h"

#define MAX_WATCHED	8

static u64 functions[MAX_WATCHED];
static size_t nr_functions;

void watch_begin_step(struct cpu *cpu)
{
	if (cpu->flow.watched_frame)
		return;

	for (size_t i = 0; i < nr_functions; i++) {
		if (cpu->step.ip == functions[i]) {
			cpu->flow.watched_frame = *cpu->hw.gpr[RSP];
			cpu->watch.calls++;
			cpu->watch.msr_accesses_before = cpu->msr_reads + cpu->msr_writes;
			return;
		}
	}
}

void watch_end_step(struct cpu *cpu)
{
	const struct step *step = &cpu->step;
	struct watch *watch = &cpu->watch;

	watch->instructions += !!(step->flags & STEP_RETIRED);
	if (step->flags & STEP_BRANCH && step->branch == BRANCH_RETURN &&
	    *cpu->hw.gpr[RSP] == cpu->flow.watched_frame + sizeof(u64)) {
		cpu->flow.watched_frame = 0;
		watch->msr_accesses += cpu->msr_reads + cpu->msr_writes -
				       watch->msr_accesses_before;
	}
}

static int add_function(struct cpu *unused, size_t offset, u64 address)
{
	if (address && nr_functions == MAX_WATCHED)
		return -ENOSPC;

	if (address)
		functions[nr_functions++] = address;
	else
		nr_functions = 0;

	for (int i = 0; i < nr_cpus; i++) {
		cpus[i].flow.watched_frame = 0;
		flow_follow(&cpus[i], FOLLOW_WATCH, nr_functions);
	}
	return 0;
}

VALUE_TABLE = {
	GLOBAL_ACTION("watch.function", add_function),
	CPU_TRUTH("watch.calls", watch.calls),
	CPU_TRUTH("watch.instructions", watch.instructions),
	CPU_TRUTH("watch.msr_accesses", watch.msr_accesses),
};
