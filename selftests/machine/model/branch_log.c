// SPDX-License-Identifier: GPL-2.0
/* The branches that were really executed, to judge a decoded trace by. */
#include "job.h"
#include "value.h"

static const char *const kind_names[] = {
	[BRANCH_NOT_TAKEN]	= "not_taken",
	[BRANCH_TAKEN]		= "taken",
	[BRANCH_JUMP]		= "jump",
	[BRANCH_INDIRECT_JUMP]	= "indirect_jump",
	[BRANCH_CALL]		= "call",
	[BRANCH_INDIRECT_CALL]	= "indirect_call",
	[BRANCH_RETURN]		= "return",
	[BRANCH_FAR]		= "far",
	[BRANCH_ASYNC]		= "async",
};

static u64 start, end, traced_only;
static FILE *branches;

static bool in_range(u64 address)
{
	return address >= start && address < end;
}

void branch_log_add(struct cpu *cpu, const struct transfer *transfer)
{
	if (!in_range(transfer->from) && !in_range(transfer->to))
		return;
	if (traced_only && !(cpu->pt.ctl & CTL_TRACE && pt_may_output(&cpu->pt)))
		return;

	fprintf(branches, "%d %s %lx %lx %lx %lx\n", cpu->index,
		kind_names[transfer->kind], transfer->from, transfer->to,
		*cpu->hw.cr3, *cpu->hw.gpr[RSP]);
}

static int set_file(struct cpu *unused, size_t offset, u64 number)
{
	if (branches)
		fclose(branches);
	branches = number ? job_create("branches.%lu", number) : NULL;

	for (int i = 0; i < nr_cpus; i++)
		flow_follow(&cpus[i], FOLLOW_LOG, number);
	return 0;
}

VALUE_TABLE = {
	GLOBAL_KNOB("log.start", start),
	GLOBAL_KNOB("log.end", end),
	GLOBAL_KNOB("log.traced_only", traced_only),
	GLOBAL_ACTION("log.file", set_file),
};
