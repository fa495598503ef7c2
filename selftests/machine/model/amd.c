// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "amd.h"
#include "msr.h"
#include "value.h"

#define SIGNATURE_ZEN_2		0x830f10
#define LAST_LEAF		0x0d
#define NR_COUNTERS		6

#define LEAF1_ECX_INTEL_ONLY	(BIT(2) | BIT(5) | BIT(15))	/* DTES64, VMX, PDCM */
#define LEAF1_EDX_DS		BIT(21)
#define LEAF7_EBX_TRACE		BIT(25)
#define EXTENDED_CORE_COUNTERS	BIT(23)

#define SELECT_EVENT		(GENMASK(15, 0) | GENMASK(35, 32))
#define SELECT_VALID		(GENMASK(35, 0) | GENMASK(41, 40))

u64 is_amd;

void amd_cpuid(struct cpu *cpu, u32 leaf, struct cpuid_regs *regs)
{
	switch (leaf) {
	case 0x00:
		regs->eax = LAST_LEAF;
		memcpy(&regs->ebx, "Auth", 4);
		memcpy(&regs->edx, "enti", 4);
		memcpy(&regs->ecx, "cAMD", 4);
		break;
	case 0x01:
		regs->eax = SIGNATURE_ZEN_2;
		regs->ecx &= ~LEAF1_ECX_INTEL_ONLY;
		regs->edx &= ~LEAF1_EDX_DS;
		break;
	case 0x07:
		regs->ebx &= ~LEAF7_EBX_TRACE;
		break;
	case 0x02:
	case 0x04:
	case 0x0a:
		*regs = (struct cpuid_regs){};
		break;
	case 0x80000001:
		regs->ecx |= EXTENDED_CORE_COUNTERS;
		break;
	case 0x80000008:
		regs->ecx = __builtin_ctz(MAX_CPUS) << 12 | (nr_cpus - 1);
		break;
	}
}

static enum event_id event_of(u64 select)
{
	switch (select & SELECT_EVENT) {
	case 0x2b:
		return EVENT_SMIS;
	case 0x76:
		return EVENT_CYCLES;
	case 0xc0:
		return EVENT_INSTRUCTIONS;
	default:
		return EVENT_NONE;
	}
}

/* Each counter has a control register, and then its count. */
static bool read_pair(struct cpu *cpu, u32 index, u64 *value)
{
	*value = index % 2 ? cpu->pmu.counters[index / 2].value :
			     cpu->pmu.event_select[index / 2];
	return is_amd;
}

static bool write_pair(struct cpu *cpu, u32 index, u64 value)
{
	struct counter *counter = &cpu->pmu.counters[index / 2];

	if (!is_amd || (!(index % 2) && value & ~SELECT_VALID))
		return false;
	if (index % 2) {
		counter->value = value & COUNTER_MASK;
		return true;
	}

	/* There is no global control, so every counter is always allowed. */
	cpu->pmu.global_ctrl = ALL_COUNTERS;
	pmu_select(cpu, index / 2, value, event_of(value));
	return true;
}

/* The configuration registers that Linux touches as it starts do nothing. */
static bool read_nothing(struct cpu *cpu, u32 index, u64 *value)
{
	*value = 0;
	return is_amd;
}

static bool write_nothing(struct cpu *cpu, u32 index, u64 value)
{
	return is_amd;
}

MSR_TABLE = {
	{ 0xc0010200, 2 * NR_COUNTERS, read_pair, write_pair },
	{ 0xc0010010, 0x60, read_nothing, write_nothing },
	{ 0xc0011000, 0x100, read_nothing, write_nothing },
};

VALUE_TABLE = {
	GLOBAL_KNOB("cpu.amd", is_amd),
};
