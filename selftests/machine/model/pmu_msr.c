// SPDX-License-Identifier: GPL-2.0
/* The core PMU's registers.  A reserved bit gives #GP. */
#include "generation.h"
#include "msr.h"
#include "value.h"

#define SELECT_USER		BIT(16)
#define SELECT_KERNEL		BIT(17)
#define SELECT_INTERRUPT	BIT(20)
#define SELECT_ENABLE		BIT(22)
#define SELECT_ADAPTIVE		BIT(34)
/* The code, the unit mask, and the qualifiers: edge, invert and threshold. */
#define SELECT_EVENT		(GENMASK(15, 0) | BIT(18) | GENMASK(31, 23))
#define SELECT_VALID		GENMASK(31, 0)
/* True of every cycle.  It is how a CPU whose cycles lack PEBS samples them. */
#define SELECT_FEWER_THAN_16	(16 << 24 | BIT(23))

/* Shifted left by four bits for each counter. */
#define FIXED_KERNEL		BIT(0)
#define FIXED_USER		BIT(1)
#define FIXED_ANY_THREAD	BIT(2)
#define FIXED_INTERRUPT		BIT(3)
#define FIXED_ADAPTIVE		BIT(32)

#define STATUS_FLAGS		(BIT(55) | GENMASK(63, 58))

/* LBR, single-step on branches, and freezing the LBRs at a PMI. */
#define DEBUGCTL_VALID		(BIT(0) | BIT(1) | BIT(11))

#define CAP_PEBS_TRAP		BIT(6)
#define CAP_PEBS_REGISTERS	BIT(7)
#define CAP_PEBS_FORMAT(n)	((n) << 8)
#define CAP_FREEZE_IN_SMM	BIT(12)
#define CAP_FULL_WIDTH_WRITES	BIT(13)
#define CAP_PEBS_BASELINE	BIT(14)

/* Accepted and ignored: Linux takes it that Alder Lake has top-down metrics. */
static u64 extra_global_bits;

static enum event_id general_event(u64 select)
{
	switch (select & SELECT_EVENT) {
	case 0x00c0:
	case 0x01c0:
		return EVENT_INSTRUCTIONS;
	case 0x003c:
		return EVENT_CYCLES;
	case 0x00c0 | SELECT_FEWER_THAN_16:
	case 0x01c0 | SELECT_FEWER_THAN_16:
		return generation.adaptive ? EVENT_NONE : EVENT_CYCLES;
	case 0x013c:
		return EVENT_REF_CYCLES;
	case 0x01a4:
		return generation.architectural_events > 7 ? EVENT_SLOTS : EVENT_NONE;
	case 0x00c4:
		return EVENT_BRANCHES;
	case 0x81d0:
		return EVENT_LOADS;
	case 0x82d0:
		return EVENT_STORES;
	default:
		return EVENT_NONE;
	}
}

void pmu_set_global_ctrl(struct cpu *cpu, u64 value)
{
	cpu->pmu.global_ctrl = value;
	cpu->pmu.counting = cpu->pmu.frozen ? 0 : value & cpu->pmu.enabled;
}

void pmu_freeze(struct cpu *cpu, bool frozen)
{
	cpu->pmu.frozen = frozen;
	pmu_set_global_ctrl(cpu, cpu->pmu.global_ctrl);
}

static void enable_counter(struct cpu *cpu, int bit, bool enable)
{
	struct pmu *pmu = &cpu->pmu;

	pmu->enabled &= ~BIT(bit);
	if (enable && pmu->counters[bit].event.weight)
		pmu->enabled |= BIT(bit);
	pmu_set_global_ctrl(cpu, pmu->global_ctrl);
}

static bool read_select(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.event_select[index];
	return index < generation.nr_general;
}

void pmu_select(struct cpu *cpu, u32 index, u64 select, enum event_id event)
{
	struct counter *counter = &cpu->pmu.counters[index];

	cpu->pmu.event_select[index] = select;
	counter->event = pmu_events[event];
	counter->in_ring[0] = select & SELECT_KERNEL;
	counter->in_ring[1] = select & SELECT_USER;
	counter->interrupts = select & SELECT_INTERRUPT;
	counter->adaptive = select & SELECT_ADAPTIVE;
	enable_counter(cpu, index, select & SELECT_ENABLE);
}

static bool write_select(struct cpu *cpu, u32 index, u64 value)
{
	u64 valid = SELECT_VALID | (generation.adaptive ? SELECT_ADAPTIVE : 0);

	if (index >= generation.nr_general || value & ~valid)
		return false;

	pmu_select(cpu, index, value, general_event(value));
	return true;
}

static bool read_fixed_ctrl(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.fixed_ctrl;
	return true;
}

static u64 valid_fixed_ctrl(void)
{
	u64 each = FIXED_KERNEL | FIXED_USER | FIXED_INTERRUPT, valid = 0;

	if (generation.any_thread)
		each |= FIXED_ANY_THREAD;
	if (generation.adaptive)
		each |= FIXED_ADAPTIVE;
	for (u32 i = 0; i < generation.nr_fixed; i++)
		valid |= each << 4 * i;
	return valid;
}

static bool write_fixed_ctrl(struct cpu *cpu, u32 index, u64 value)
{
	static const enum event_id fixed_events[NR_FIXED] = {
		EVENT_INSTRUCTIONS, EVENT_CYCLES, EVENT_REF_CYCLES, EVENT_SLOTS,
	};

	if (value & ~valid_fixed_ctrl())
		return false;

	cpu->pmu.fixed_ctrl = value;
	for (int i = 0; i < NR_FIXED; i++, value >>= 4) {
		struct counter *counter = &cpu->pmu.counters[FIRST_FIXED + i];

		counter->event = pmu_events[fixed_events[i]];
		counter->in_ring[0] = value & FIXED_KERNEL;
		counter->in_ring[1] = value & FIXED_USER;
		counter->interrupts = value & FIXED_INTERRUPT;
		counter->adaptive = value & FIXED_ADAPTIVE;
		enable_counter(cpu, FIRST_FIXED + i, value & (FIXED_KERNEL | FIXED_USER));
	}
	return true;
}

static bool read_counter(struct cpu *cpu, u32 bit, u64 *value)
{
	*value = cpu->pmu.counters[bit].value;
	return generation_counters() & BIT(bit);
}

static bool write_counter(struct cpu *cpu, u32 bit, u64 value)
{
	if (!(generation_counters() & BIT(bit)) || value & ~COUNTER_MASK)
		return false;

	cpu->pmu.counters[bit].value = value;
	cpu->pmu.pebs.armed &= ~BIT(bit);
	return true;
}

/* The older address of a general counter takes 32 bits and extends the sign. */
static bool write_narrow(struct cpu *cpu, u32 index, u64 value)
{
	return write_counter(cpu, index, (s64)(int32_t)value & COUNTER_MASK);
}

static bool read_fixed(struct cpu *cpu, u32 index, u64 *value)
{
	return read_counter(cpu, FIRST_FIXED + index, value);
}

static bool write_fixed(struct cpu *cpu, u32 index, u64 value)
{
	return write_counter(cpu, FIRST_FIXED + index, value);
}

static bool read_global_status(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.global_status;
	return true;
}

static bool read_global_ctrl(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.global_ctrl;
	return true;
}

static bool write_global_ctrl(struct cpu *cpu, u32 index, u64 value)
{
	if (value & ~(generation_counters() | extra_global_bits))
		return false;

	pmu_set_global_ctrl(cpu, value);
	return true;
}

static bool read_status_reset(struct cpu *cpu, u32 index, u64 *value)
{
	*value = 0;
	return true;
}

static bool write_status_reset(struct cpu *cpu, u32 index, u64 value)
{
	if (value & ~(generation_counters() | STATUS_FLAGS | extra_global_bits))
		return false;

	cpu->pmu.global_status &= ~value;
	return true;
}

static bool read_debugctl(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.debugctl;
	return true;
}

static bool write_debugctl(struct cpu *cpu, u32 index, u64 value)
{
	if (value & ~(DEBUGCTL_VALID | (cpu->smm.no_freeze ? 0 : DEBUGCTL_FREEZE_IN_SMM)))
		return false;

	cpu->pmu.debugctl = value;
	return true;
}

/* Changes no record. */
static u64 claimed_format;

static bool read_capabilities(struct cpu *cpu, u32 index, u64 *value)
{
	*value = CAP_PEBS_TRAP | CAP_PEBS_REGISTERS | CAP_FULL_WIDTH_WRITES |
		 (cpu->smm.no_freeze ? 0 : CAP_FREEZE_IN_SMM);
	if (claimed_format)
		*value |= CAP_PEBS_FORMAT(claimed_format);
	else if (generation.adaptive)
		*value |= CAP_PEBS_FORMAT(4) | CAP_PEBS_BASELINE;
	else
		*value |= CAP_PEBS_FORMAT(3);
	return true;
}

MSR_TABLE = {
	{ 0x0c1, NR_GENERAL, read_counter, write_narrow },
	{ 0x186, NR_GENERAL, read_select, write_select },
	{ 0x1d9, 1, read_debugctl, write_debugctl },
	{ 0x309, NR_FIXED, read_fixed, write_fixed },
	{ 0x345, 1, read_capabilities },
	{ 0x38d, 1, read_fixed_ctrl, write_fixed_ctrl },
	{ 0x38e, 1, read_global_status },
	{ 0x38f, 1, read_global_ctrl, write_global_ctrl },
	{ 0x390, 1, read_status_reset, write_status_reset },
	{ 0x4c1, NR_GENERAL, read_counter, write_counter },
};

VALUE_TABLE = {
	GLOBAL_KNOB("pmu.extra_global_bits", extra_global_bits),
	GLOBAL_KNOB("pebs.claimed_format", claimed_format),
};
