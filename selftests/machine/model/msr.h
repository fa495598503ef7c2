/* SPDX-License-Identifier: GPL-2.0 */
/* The MSRs that the emulator lacks.  Any other number gives #GP. */
#ifndef MODEL_MSR_H
#define MODEL_MSR_H

#include "cpu.h"

/*
 * @count registers from @first.  The handlers get the index within the range,
 * and return false for #GP, as does a missing handler.
 */
struct msr_range {
	u32 first;
	u32 count;
	bool (*read)(struct cpu *cpu, u32 index, u64 *value);
	bool (*write)(struct cpu *cpu, u32 index, u64 value);
};

#define MSR_TABLE static const struct msr_range msrs[] __table(model_msrs)

bool msr_read(struct cpu *cpu, u32 number, u64 *value);
bool msr_write(struct cpu *cpu, u32 number, u64 value);

#endif /* MODEL_MSR_H */
