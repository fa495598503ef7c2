/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a processor's control flow, for those parts that want to see it. */
#ifndef MODEL_FLOW_H
#define MODEL_FLOW_H

#include "bochs.h"

struct cpu;

enum follower {
	FOLLOW_TRACE	= BIT(0),
	FOLLOW_LOG	= BIT(1),
	FOLLOW_WATCH	= BIT(2),
	FOLLOW_EXIT	= BIT(3),
	FOLLOW_SMI	= BIT(4),
};

struct transfer {
	enum branch_kind kind;
	/* For BRANCH_ASYNC, the instruction that has not run. */
	u64 from;
	u64 to;
};

struct flow {
	enum follower followers;
	/* Where the next step begins, unless something interrupts. */
	u64 next_ip;
	/* The stack pointer on entry to a watched function, or 0. */
	u64 watched_frame;
};

struct watch {
	u64 calls;
	u64 instructions;
	u64 msr_accesses;
	u64 msr_accesses_before;
};

void flow_follow(struct cpu *cpu, enum follower follower, bool on);

void flow_begin_step(struct cpu *cpu);
void flow_end_step(struct cpu *cpu);

void branch_log_add(struct cpu *cpu, const struct transfer *transfer);
void watch_begin_step(struct cpu *cpu);
void watch_end_step(struct cpu *cpu);

#endif /* MODEL_FLOW_H */
