// SPDX-License-Identifier: GPL-2.0
#include "cpu.h"

void flow_follow(struct cpu *cpu, enum follower follower, bool on)
{
	struct flow *flow = &cpu->flow;

	if (!flow->followers)
		flow->next_ip = *cpu->hw.rip;
	flow->followers = on ? flow->followers | follower :
			       flow->followers & ~follower;
}

static void announce(struct cpu *cpu, const struct transfer *transfer)
{
	struct flow *flow = &cpu->flow;

	flow->next_ip = transfer->to;
	if (flow->followers & FOLLOW_LOG && transfer->kind != BRANCH_NONE)
		branch_log_add(cpu, transfer);
	if (flow->followers & FOLLOW_TRACE)
		pt_advance(cpu, transfer);
}

/* Whatever moved the processor since its last step was no instruction. */
noinline void flow_begin_step(struct cpu *cpu)
{
	struct flow *flow = &cpu->flow;
	u64 ip = cpu->step.ip;

	if (ip != flow->next_ip)
		announce(cpu, &(struct transfer){ BRANCH_ASYNC, flow->next_ip, ip });
	if (flow->followers & FOLLOW_WATCH)
		watch_begin_step(cpu);
	if (flow->followers & FOLLOW_EXIT)
		pt_check_exit(cpu);
	if (flow->followers & FOLLOW_SMI)
		smm_count_down(cpu);
}

static enum branch_kind step_kind(const struct cpu *cpu)
{
	/* A VM entry, or RSM. */
	if ((*cpu->hw.in_guest && !cpu->in_guest) || cpu->smm.active != *cpu->hw.in_smm)
		return BRANCH_FAR;
	return cpu->step.flags & STEP_BRANCH ? cpu->step.branch : BRANCH_NONE;
}

noinline void flow_end_step(struct cpu *cpu)
{
	announce(cpu, &(struct transfer){ step_kind(cpu), cpu->step.ip, *cpu->hw.rip });
	if (cpu->flow.watched_frame)
		watch_end_step(cpu);
}
