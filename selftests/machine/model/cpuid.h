/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_CPUID_H
#define MODEL_CPUID_H

#include "cpu.h"

/* Turns the emulator's answer, in @regs, into the profile's. */
void cpuid_answer(struct cpu *cpu, u32 leaf, u32 subleaf, struct cpuid_regs *regs);

#endif /* MODEL_CPUID_H */
