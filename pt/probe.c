// SPDX-License-Identifier: GPL-2.0
/* Questions to this CPU's hardware, which CPUID alone does not answer. */
#include <linux/gfp.h>
#include <linux/io.h>
#include <asm/processor.h>
#include <asm/tlbflush.h>

#include "compat/cpu.h"
#include "probe.h"
#include "topa.h"

#define VMX_MISC_TRACING	BIT_ULL(14)

/* A ring of one page, so that a trial is never without a valid output. */
static u64 *scratch_table;
static void *scratch_region;

int pt_probe_start(void)
{
	scratch_table = (u64 *)get_zeroed_page(GFP_KERNEL);
	scratch_region = (void *)get_zeroed_page(GFP_KERNEL);
	if (!scratch_table || !scratch_region) {
		pt_probe_stop();
		return -ENOMEM;
	}

	scratch_table[0] = virt_to_phys(scratch_region);
	scratch_table[1] = virt_to_phys(scratch_table) | PT_TOPA_END;
	return 0;
}

void pt_probe_stop(void)
{
	free_page((unsigned long)scratch_region);
	free_page((unsigned long)scratch_table);
}

void pt_read_cpuid(struct pt_caps *caps)
{
	struct pt_cpuid cpuid;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cpuid.subleaf); i++) {
		u32 *regs = cpuid.subleaf[i];

		cpuid_count(PT_CPUID_LEAF, i, &regs[0], &regs[1], &regs[2],
			    &regs[3]);
	}
	pt_caps_from_cpuid(caps, &cpuid);
}

bool pt_traces_under_vmx(void)
{
	u64 misc;

	return !rdmsrq_safe(MSR_IA32_VMX_MISC, &misc) && misc & VMX_MISC_TRACING;
}

bool pt_vmx_forbids_tracing(void)
{
	return __read_cr4() & X86_CR4_VMXE && !pt_traces_under_vmx();
}

/* It keeps as many of @nr_ranges as have registers. */
int pt_registers_save(struct pt_registers *registers, unsigned int nr_ranges)
{
	struct pt_range *ranges = registers->ranges;
	unsigned int i;

	if (rdmsrq_safe(MSR_IA32_RTIT_CTL, &registers->ctl) ||
	    rdmsrq_safe(MSR_IA32_RTIT_STATUS, &registers->status) ||
	    rdmsrq_safe(MSR_IA32_RTIT_OUTPUT_BASE, &registers->output_base) ||
	    rdmsrq_safe(MSR_IA32_RTIT_OUTPUT_MASK, &registers->output_mask))
		return -EOPNOTSUPP;

	registers->has_cr3_match = !rdmsrq_safe(MSR_IA32_RTIT_CR3_MATCH, &registers->cr3_match);
	for (i = 0; i < nr_ranges; i++) {
		if (rdmsrq_safe(PT_MSR_RANGE_FIRST(i), &ranges[i].first) ||
		    rdmsrq_safe(PT_MSR_RANGE_LAST(i), &ranges[i].last))
			break;
	}
	registers->nr_ranges = i;
	return 0;
}

void pt_registers_restore(const struct pt_registers *registers)
{
	unsigned int i;

	/* Without TraceEn its other bits do nothing, and no driver caches them. */
	if (!pt_vmx_forbids_tracing())
		wrmsrq_safe(MSR_IA32_RTIT_CTL, registers->ctl);

	wrmsrq(MSR_IA32_RTIT_STATUS, registers->status);
	wrmsrq(MSR_IA32_RTIT_OUTPUT_BASE, registers->output_base);
	wrmsrq(MSR_IA32_RTIT_OUTPUT_MASK, registers->output_mask);
	if (registers->has_cr3_match)
		wrmsrq(MSR_IA32_RTIT_CR3_MATCH, registers->cr3_match);
	for (i = 0; i < registers->nr_ranges; i++) {
		wrmsrq(PT_MSR_RANGE_FIRST(i), registers->ranges[i].first);
		wrmsrq(PT_MSR_RANGE_LAST(i), registers->ranges[i].last);
	}
}

/* With Stopped set, TraceEn is checked as ever but makes no packet. */
static int begin_trials(struct pt_registers *saved)
{
	int err;

	lockdep_assert_irqs_disabled();
	if (pt_vmx_forbids_tracing())
		return -EBUSY;

	err = pt_registers_save(saved, 0);
	if (err)
		return err;

	wrmsrq(MSR_IA32_RTIT_OUTPUT_BASE, virt_to_phys(scratch_table));
	wrmsrq(MSR_IA32_RTIT_OUTPUT_MASK, 0x7f);
	wrmsrq(MSR_IA32_RTIT_STATUS, RTIT_STATUS_STOPPED);
	return 0;
}

/* A bit that is taken and then dropped is of no more use than one that faults. */
static bool accepts(u64 ctl)
{
	u64 held;

	if (wrmsrq_safe(MSR_IA32_RTIT_CTL, ctl))
		return false;

	rdmsrq(MSR_IA32_RTIT_CTL, held);
	if (held & RTIT_CTL_TRACEEN)
		wrmsrq(MSR_IA32_RTIT_CTL, held & ~RTIT_CTL_TRACEEN);
	return held == ctl;
}

int pt_probe(struct pt_caps *caps)
{
	struct pt_registers saved;
	int err = begin_trials(&saved);

	if (err)
		return err;

	pt_caps_probe(caps, accepts);
	pt_registers_restore(&saved);
	return 0;
}

int pt_dry_run(u64 ctl)
{
	struct pt_registers saved;
	int err = begin_trials(&saved);

	if (err)
		return err;

	if (!accepts(ctl | RTIT_CTL_TRACEEN))
		err = -EOPNOTSUPP;
	pt_registers_restore(&saved);
	return err;
}
