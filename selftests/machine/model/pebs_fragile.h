/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Before Ice Lake, nothing may get in the way of a PEBS write.  With the knob
 * pebs.fragile, these end the run if something does.
 */
#ifndef MODEL_PEBS_FRAGILE_H
#define MODEL_PEBS_FRAGILE_H

#include "cpu.h"

enum pebs_access {
	PEBS_READ_DS_AREA,
	PEBS_WRITE_RECORD,
	PEBS_WRITE_INDEX,
};

/* Call before the access, which would set the bits that are looked for. */
void pebs_fragile_access(struct cpu *cpu, enum pebs_access access, u64 linear, u32 size);
void pebs_fragile_host_record(struct cpu *cpu);
void pebs_fragile_vm_exit(struct cpu *cpu, u32 reason);

#endif /* MODEL_PEBS_FRAGILE_H */
