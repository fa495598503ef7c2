/* SPDX-License-Identifier: GPL-2.0 */
/* One processor, and what it does around each instruction. */
#ifndef MODEL_CPU_H
#define MODEL_CPU_H

#include "bochs.h"
#include "flow.h"
#include "pmu.h"
#include "pt.h"
#include "smm.h"

#define MAX_CPUS		2
#define MAX_PLAIN_MSRS		256

/*
 * A step is an instruction, or one round of a REP prefix.  Every step takes
 * the same time, in numbers that tell the three clocks' counts apart.
 */
#define CRYSTAL_HZ		25000000
#define TSC_HZ			200000000
#define TICKS_PER_STEP		2
#define CYCLES_PER_STEP		3
#define CORE_HZ			(TSC_HZ / TICKS_PER_STEP * CYCLES_PER_STEP)

enum step_flag {
	STEP_RETIRED	= BIT(0),
	STEP_BRANCH	= BIT(1),
	STEP_LOAD	= BIT(2),
	STEP_STORE	= BIT(3),
	/* The first of an SMI's handler. */
	STEP_SMI	= BIT(4),
	NR_STEP_KINDS	= BIT(5),
};

enum place {
	IN_KERNEL,
	IN_USER,
	IN_GUEST,
	IN_SMM,
	NR_PLACES
};

struct step {
	u64 ip;
	u64 data_address;
	enum step_flag flags;
	enum branch_kind branch;
	enum place place;
	/* Above ring 0, in the host or in a guest. */
	bool user;
};

struct cpu {
	struct bochs_cpu hw;
	int index;
	int steps_left;
	struct step step;
	u64 steps[NR_PLACES][NR_STEP_KINDS];
	u64 steps_at_reset;
	u64 resets;

	bool in_guest;
	u64 vm_exits;

	u64 msr_reads;
	u64 msr_writes;
	u64 plain_msrs[MAX_PLAIN_MSRS];

	struct flow flow;
	struct watch watch;
	struct pmu pmu;
	struct pt pt;
	struct smm smm;
};

extern struct cpu cpus[MAX_CPUS];
extern int nr_cpus;
/* Processors take turns on one thread, so the model needs no lock. */
extern struct cpu *running;

__noreturn void machine_main(void);

void cpu_begin_step(struct cpu *cpu);
void cpu_end_step(struct cpu *cpu);
void cpu_reset(struct cpu *cpu);
u64 cpu_steps(struct cpu *cpu);

/* These raise no fault, and return false if a page is not mapped. */
bool cpu_peek(struct cpu *cpu, u64 linear, void *data, size_t size);
bool cpu_poke(struct cpu *cpu, u64 linear, void *data, size_t size);

static inline bool cpu_may_go_on(struct cpu *cpu)
{
	return --cpu->steps_left > 0;
}

static inline void cpu_note_branch(struct cpu *cpu, enum branch_kind kind)
{
	cpu->step.flags |= STEP_BRANCH;
	cpu->step.branch = kind;
}

static inline void cpu_note_access(struct cpu *cpu, u64 address,
				   enum step_flag flags)
{
	cpu->step.flags |= flags;
	cpu->step.data_address = address;
}

#endif /* MODEL_CPU_H */
