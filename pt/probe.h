/* SPDX-License-Identifier: GPL-2.0 */
/* Questions to this CPU's hardware. All are asked with IRQs off. */
#ifndef PMUEXT_PT_PROBE_H
#define PMUEXT_PT_PROBE_H

#include "config.h"

#define PT_MSR_RANGE_FIRST(range)	(MSR_IA32_RTIT_ADDR0_A + 2 * (range))
#define PT_MSR_RANGE_LAST(range)	(MSR_IA32_RTIT_ADDR0_B + 2 * (range))

/* Every register that the module writes. */
struct pt_registers {
	u64 ctl;
	u64 status;
	u64 output_base;
	u64 output_mask;
	u64 cr3_match;
	bool has_cr3_match;
	unsigned int nr_ranges;
	struct pt_range ranges[PT_MAX_RANGES];
};

/* These sleep, and come first and last. */
int pt_probe_start(void);
void pt_probe_stop(void);

/* These change nothing, and can be called while anybody traces. */
void pt_read_cpuid(struct pt_caps *caps);
bool pt_traces_under_vmx(void);
bool pt_vmx_forbids_tracing(void);
int pt_registers_save(struct pt_registers *registers, unsigned int nr_ranges);

/* The rest need the built-in driver locked out, and tracing off. */
void pt_registers_restore(const struct pt_registers *registers);

/*
 * Narrow @caps down to what RTIT_CTL accepts; or try whether @ctl can trace.
 * Both leave the registers as they were. The error is -EBUSY if VMX forbids
 * the question, and otherwise -EOPNOTSUPP.
 */
int pt_probe(struct pt_caps *caps);
int pt_dry_run(u64 ctl);

#endif /* PMUEXT_PT_PROBE_H */
