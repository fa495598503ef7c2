// SPDX-License-Identifier: GPL-2.0
/* What the processor says it is. */
#include <string.h>

#include "../call.h"
#include "amd.h"
#include "cpuid.h"
#include "generation.h"
#include "hypercall.h"
#include "value.h"

#define SIGNATURE_ALDER_LAKE	0x90672

#define LEAF_TOPOLOGY		0x0b
#define LEAF_FREQUENCY		0x16
#define LEAF_CORE_TYPE		0x1a
#define LEAF_BRAND		0x80000002

#define LEAF1_ECX_DTES64	BIT(2)
#define LEAF1_ECX_MWAIT		BIT(3)
#define LEAF1_ECX_SPEEDSTEP	BIT(7)
#define LEAF1_ECX_THERMAL	BIT(8)
#define LEAF1_ECX_PDCM		BIT(15)
#define LEAF1_EDX_DS		BIT(21)
#define LEAF1_EDX_THERMAL	(BIT(22) | BIT(29))
#define LEAF6_EAX_ARAT		BIT(2)
#define LEAF6_ECX_APERF		BIT(0)
#define LEAF7_EBX_FAST_MOVSB	BIT(9)
#define LEAF7_EBX_TRACE		BIT(25)
#define LEAF7_EDX_HYBRID	BIT(15)
#define LEAF10_EDX_NO_ANY_THREAD BIT(15)
#define LEAF13_EAX_XSAVEOPT	BIT(0)

/* CPU 0 is a big core and CPU 1 a small one, in name only. */
static u64 hybrid;

static void identity(struct cpu *cpu, struct cpuid_regs *regs)
{
	regs->eax = hybrid ? SIGNATURE_ALDER_LAKE : generation.signature;
	regs->ebx = cpu->index << 24 | MAX_CPUS << 16 | (u16)regs->ebx;
	regs->ecx |= LEAF1_ECX_DTES64 | LEAF1_ECX_PDCM;
	regs->edx |= LEAF1_EDX_DS;
	/* Power management is not modelled. */
	regs->ecx &= ~(LEAF1_ECX_MWAIT | LEAF1_ECX_SPEEDSTEP | LEAF1_ECX_THERMAL);
	regs->edx &= ~LEAF1_EDX_THERMAL;
}

/* One package, one thread a core, and only the third level of cache shared. */
static void cache(struct cpuid_regs *regs)
{
	u32 sharers = FIELD(regs->eax, 7, 5) == 3 ? MAX_CPUS : 1;

	if (FIELD(regs->eax, 4, 0))
		regs->eax = (MAX_CPUS - 1) << 26 | (sharers - 1) << 14 |
			    FIELD(regs->eax, 13, 0);
}

static void topology(struct cpu *cpu, u32 level, struct cpuid_regs *regs)
{
	*regs = (struct cpuid_regs){ .ecx = (u8)level, .edx = cpu->index };
	if (level > 1)
		return;

	regs->eax = level ? __builtin_ctz(MAX_CPUS) : 0;
	regs->ebx = level ? nr_cpus : 1;
	regs->ecx |= (level + 1) << 8;
}

static void perfmon(struct cpuid_regs *regs)
{
	*regs = (struct cpuid_regs){
		.eax = generation.architectural_events << 24 | COUNTER_WIDTH << 16 |
		       generation.nr_general << 8 | generation.perfmon_version,
		.edx = COUNTER_WIDTH << 5 | generation.nr_fixed,
	};
	if (generation.perfmon_version >= 5)
		regs->ecx = BIT(generation.nr_fixed) - 1;
	if (!generation.any_thread)
		regs->edx |= LEAF10_EDX_NO_ANY_THREAD;
}

static void brand(u32 part, struct cpuid_regs *regs)
{
	static const char name[3 * sizeof(*regs)] = "Emulated x86-64 processor";

	memcpy(regs, name + part * sizeof(*regs), sizeof(*regs));
}

void cpuid_answer(struct cpu *cpu, u32 leaf, u32 subleaf, struct cpuid_regs *regs)
{
	switch (leaf) {
	case 0x00:
		regs->eax = LEAF_CORE_TYPE;
		break;
	case 0x01:
		identity(cpu, regs);
		break;
	case 0x04:
		cache(regs);
		break;
	case 0x06:
		*regs = (struct cpuid_regs){ .eax = LEAF6_EAX_ARAT, .ecx = LEAF6_ECX_APERF };
		break;
	case 0x07:
		/* The emulator moves one element a step: bytes are the slow way. */
		regs->ebx &= ~LEAF7_EBX_FAST_MOVSB;
		if (!subleaf)
			regs->ebx |= LEAF7_EBX_TRACE;
		if (hybrid && !subleaf)
			regs->edx |= LEAF7_EDX_HYBRID;
		break;
	case 0x0a:
		perfmon(regs);
		break;
	case LEAF_TOPOLOGY:
		topology(cpu, subleaf, regs);
		break;
	case 0x0d:
		/* Linux warns about the emulator's sizes for the compact format. */
		if (subleaf == 1)
			*regs = (struct cpuid_regs){ .eax = LEAF13_EAX_XSAVEOPT };
		break;
	case 0x14:
		pt_cpuid(&cpu->pt, subleaf, regs);
		break;
	case 0x15:
		*regs = (struct cpuid_regs){ 1, TSC_HZ / CRYSTAL_HZ, CRYSTAL_HZ };
		break;
	case LEAF_FREQUENCY:
		*regs = (struct cpuid_regs){ TSC_HZ / 1000000, CORE_HZ / 1000000, 100 };
		break;
	case LEAF_FREQUENCY + 1 ... LEAF_CORE_TYPE:
		*regs = (struct cpuid_regs){};
		if (hybrid && leaf == LEAF_CORE_TYPE)
			regs->eax = (cpu->index ? 0x20 : 0x40) << 24;
		break;
	case LEAF_BRAND ... LEAF_BRAND + 2:
		brand(leaf - LEAF_BRAND, regs);
		break;
	case MACHINE_LEAF:
		*regs = (struct cpuid_regs){ .ebx = MACHINE_SIGNATURE };
		hypercall(cpu, subleaf);
		break;
	}

	if (is_amd)
		amd_cpuid(cpu, leaf, regs);
}

VALUE_TABLE = {
	GLOBAL_KNOB("cpu.hybrid", hybrid),
};
