/* SPDX-License-Identifier: GPL-2.0 */
/* A processor that passes for AMD's, with just its core counters. */
#ifndef MODEL_AMD_H
#define MODEL_AMD_H

#include "cpu.h"

extern u64 is_amd;

/* Changes the answer of the Intel processor underneath. */
void amd_cpuid(struct cpu *cpu, u32 leaf, struct cpuid_regs *regs);

#endif /* MODEL_AMD_H */
