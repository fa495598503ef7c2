/* SPDX-License-Identifier: GPL-2.0 */
/* System management interrupts, on request. */
#ifndef MODEL_SMM_H
#define MODEL_SMM_H

#include "types.h"

/* The handlers' memory, which the kernel is told to leave alone. */
#define SMRAM_START		0x30000
#define SMRAM_SIZE		0x20000
#define SMRAM_END		(SMRAM_START + SMRAM_SIZE)

struct cpu;

struct smm {
	bool active;
	/* SMBASE is at our handler, rather than the BIOS's. */
	bool relocated;
	int timer;
	u64 left;
	u64 steps_to_wait;

	u64 cycles;
	u64 period;
	u64 guest_only;
	u64 no_freeze;

	u64 count;
	u64 register_offset;
};

void smm_init(struct cpu *cpu);
/* For the first step in SMM, and once RSM has run. */
void smm_switch(struct cpu *cpu);
void smm_count_down(struct cpu *cpu);

#endif /* MODEL_SMM_H */
