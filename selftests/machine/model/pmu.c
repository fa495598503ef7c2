// SPDX-License-Identifier: GPL-2.0
/* Counting, overflow and the performance-monitoring interrupt. */
#include "generation.h"
#include "job.h"
#include "value.h"
#include "vmx.h"

#define LVT_MODE_NMI		4
#define LVT_MASKED		BIT(16)
#define CR4_PCE			BIT(8)
#define RDPMC_FIXED		BIT(30)
#define SLOTS_PER_CYCLE		5

const struct event pmu_events[NR_EVENTS] = {
	[EVENT_INSTRUCTIONS]	= { STEP_RETIRED, 1 },
	[EVENT_CYCLES]		= { 0, CYCLES_PER_STEP },
	[EVENT_REF_CYCLES]	= { 0, TICKS_PER_STEP },
	[EVENT_SLOTS]		= { 0, CYCLES_PER_STEP * SLOTS_PER_CYCLE },
	[EVENT_BRANCHES]	= { STEP_RETIRED | STEP_BRANCH, 1 },
	[EVENT_LOADS]		= { STEP_RETIRED | STEP_LOAD, 1 },
	[EVENT_STORES]		= { STEP_RETIRED | STEP_STORE, 1 },
	[EVENT_SMIS]		= { STEP_SMI, 1 },
};

/* The APIC masks the entry as it delivers, and drops a PMI that finds it so. */
static noinline void deliver_pmi(struct cpu *cpu)
{
	u32 *lvt = cpu->hw.lvtpc;

	if (*lvt & LVT_MASKED)
		return;
	if (FIELD(*lvt, 10, 8) != LVT_MODE_NMI)
		job_fail("CPU %d: LVTPC %#x is not set for an NMI", cpu->index, *lvt);

	*lvt |= LVT_MASKED;
	cpu->pmu.pmi_count++;
	bochs_nmi(&cpu->hw);
}

void pmu_raise_pmi(struct cpu *cpu)
{
	struct pmu *pmu = &cpu->pmu;

	if (!pmu->pmi_skid)
		deliver_pmi(cpu);
	else if (!pmu->pmi_delay)
		pmu->pmi_delay = pmu->pmi_skid;
}

static noinline void overflow(struct cpu *cpu, int bit)
{
	struct pmu *pmu = &cpu->pmu;

	pmu->counters[bit].value &= COUNTER_MASK;
	if (pmu->pebs.enable & generation.pebs_counters & BIT(bit)) {
		pmu->pebs.armed |= BIT(bit);
		return;
	}

	pmu->global_status |= BIT(bit);
	if (pmu->counters[bit].interrupts)
		pmu_raise_pmi(cpu);
}

__always_inline void pmu_step(struct cpu *cpu)
{
	const struct step *step = &cpu->step;
	struct pmu *pmu = &cpu->pmu;
	u64 counted = 0;
	int bit;

	if (unlikely(pmu->pmi_delay) && !--pmu->pmi_delay)
		deliver_pmi(cpu);

	for_each_bit(bit, pmu->counting) {
		struct counter *counter = &pmu->counters[bit];

		if (!counter->in_ring[step->user] || counter->event.needs & ~step->flags)
			continue;
		counted |= BIT(bit);
		counter->value += counter->event.weight;
		if (unlikely(counter->value > COUNTER_MASK))
			overflow(cpu, bit);
	}

	/* A record that falls due in SMM waits for the next event outside. */
	if (unlikely(counted & pmu->pebs.armed) && step->place != IN_SMM)
		pebs_take_record(cpu, counted & pmu->pebs.armed);
}

void pmu_rdpmc(struct cpu *cpu)
{
	u32 index = *cpu->hw.gpr[RCX];
	u64 value;

	if (cpu->step.user && !(*cpu->hw.cr4 & CR4_PCE))
		bochs_general_protection(&cpu->hw);
	vmx_check_rdpmc(cpu);

	if (index - RDPMC_FIXED < generation.nr_fixed)
		index += FIRST_FIXED - RDPMC_FIXED;
	else if (index >= generation.nr_general)
		bochs_general_protection(&cpu->hw);

	value = cpu->pmu.counters[index].value;
	*cpu->hw.gpr[RAX] = (u32)value;
	*cpu->hw.gpr[RDX] = value >> 32;
}

void pmu_reset(struct pmu *pmu)
{
	*pmu = (struct pmu){
		.pebs.records = pmu->pebs.records,
		.pebs.guest_records = pmu->pebs.guest_records,
		.pebs.ept_violations = pmu->pebs.ept_violations,
		.pmi_skid = pmu->pmi_skid,
		.pmi_count = pmu->pmi_count,
	};
}

VALUE_TABLE = {
	CPU_TRUTH("pmi.count", pmu.pmi_count),
	CPU_KNOB("pmu.debugctl", pmu.debugctl),
	CPU_TRUTH("pmu.enabled", pmu.enabled),
	CPU_KNOB("pmi.skid", pmu.pmi_skid),
};
