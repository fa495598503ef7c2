/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine can tell about SMIs, and Intel's count of them. */
#ifndef PMUEXT_SMI_HARDWARE_H
#define PMUEXT_SMI_HARDWARE_H

#include <linux/percpu.h>
#include <asm/msr.h>

#include "compat/compat.h"

struct pmuext_feature;

/**
 * struct smi_hardware - set once, at load
 * @no_freeze: why counters cannot be frozen in SMM, or NULL
 * @no_durations: why SMIs cannot be timed, or NULL
 * @counter_mask: the bits of a counter, unless @no_durations
 * @count_is_event: SMIs are an event of the core PMU, as on AMD, not a register
 */
struct smi_hardware {
	const char *no_freeze;
	const char *no_durations;
	u64 counter_mask;
	bool count_is_event;
};

extern struct smi_hardware smi_hardware;

DECLARE_PER_CPU(u32, smi_count_offset);

int smi_hardware_probe(struct pmuext_feature *feature);

/* Keep this CPU's count continuous over a sleep, which may clear the register. */
void smi_count_suspend(void);
void smi_count_resume(void);

/* In any context, unless @count_is_event. The upper half is reserved. */
static __always_inline u32 smi_count_here(void)
{
	return __rdmsr(MSR_SMI_COUNT) + __this_cpu_read(smi_count_offset);
}

/* In any context, unless @no_freeze. */
static __always_inline bool smi_frozen_here(void)
{
	return __rdmsr(MSR_IA32_DEBUGCTLMSR) & DEBUGCTLMSR_FREEZE_IN_SMM;
}

#endif /* PMUEXT_SMI_HARDWARE_H */
