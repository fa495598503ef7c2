// SPDX-License-Identifier: GPL-2.0
/* SMIs through the emulator's real SMM, and the registers that tell of them. */
#include "msr.h"
#include "value.h"

#define ENTRY_OFFSET		0x8000
#define SMBASE_STEP		0x1000
#define DEFAULT_CYCLES		300000
#define GUEST_WAIT_TICKS	1000
#define MIN_STEPS		2

/* "1: addr32 loop 1b; rsm" takes one step more than ECX says. */
static const u8 handler[] = { 0x67, 0xe2, 0xfd, 0x0f, 0xaa };

/* The BIOS's own handler has served the kernel's start, and is not needed again. */
static void request(struct cpu *cpu)
{
	*cpu->hw.smbase = SMRAM_START + cpu->index * SMBASE_STEP;
	bochs_physical_write(*cpu->hw.smbase + ENTRY_OFFSET, handler, sizeof(handler));
	cpu->smm.relocated = true;
	bochs_smi(&cpu->hw);
}

static void request_next(struct cpu *cpu)
{
	cpu->smm.left--;
	request(cpu);
}

noinline void smm_switch(struct cpu *cpu)
{
	struct smm *smm = &cpu->smm;
	u64 steps = smm->cycles / CYCLES_PER_STEP;

	smm->active = *cpu->hw.in_smm;
	pmu_freeze(cpu, smm->active && cpu->pmu.debugctl & DEBUGCTL_FREEZE_IN_SMM);
	smm->count += smm->active;

	if (!smm->active || !smm->relocated)
		return;

	*cpu->hw.gpr[RCX] = (steps < MIN_STEPS ? MIN_STEPS : steps) - 1;
	cpu->step.flags = STEP_SMI;
	/* This one stays pending until RSM. */
	if (smm->left && !smm->period)
		request_next(cpu);
}

static void on_timer(void *data)
{
	struct cpu *cpu = data;

	if (cpu->smm.guest_only && !*cpu->hw.in_guest) {
		bochs_timer_start(cpu->smm.timer, GUEST_WAIT_TICKS);
		return;
	}

	/* One that falls due during another is put off by a period. */
	if (!cpu->smm.active)
		request_next(cpu);
	if (cpu->smm.left)
		bochs_timer_start(cpu->smm.timer, cpu->smm.period);
}

void smm_init(struct cpu *cpu)
{
	cpu->smm.cycles = DEFAULT_CYCLES;
	cpu->smm.timer = bochs_timer_create(on_timer, cpu);
}

static int set_left(struct cpu *cpu, size_t offset, u64 count)
{
	struct smm *smm = &cpu->smm;

	bochs_timer_stop(smm->timer);
	smm->left = count;
	if (count && smm->period)
		bochs_timer_start(smm->timer, smm->period);
	else if (count)
		request_next(cpu);
	return 0;
}

static u64 get_left(struct cpu *cpu, size_t offset)
{
	return cpu->smm.left;
}

void smm_count_down(struct cpu *cpu)
{
	if (--cpu->smm.steps_to_wait)
		return;

	flow_follow(cpu, FOLLOW_SMI, false);
	request(cpu);
}

static int set_after(struct cpu *cpu, size_t offset, u64 steps)
{
	cpu->smm.steps_to_wait = steps;
	flow_follow(cpu, FOLLOW_SMI, steps);
	return 0;
}

static int set_register(struct cpu *cpu, size_t offset, u64 value)
{
	cpu->smm.register_offset = value - cpu->smm.count;
	return 0;
}

static bool read_count(struct cpu *cpu, u32 index, u64 *value)
{
	*value = (u32)(cpu->smm.count + cpu->smm.register_offset);
	return true;
}

/* MPERF and APERF run whenever the processor does. */
static bool read_clock(struct cpu *cpu, u32 index, u64 *value)
{
	*value = (cpu_steps(cpu) - cpu->steps_at_reset) *
		 (index ? CYCLES_PER_STEP : TICKS_PER_STEP);
	return true;
}

MSR_TABLE = {
	{ 0x34, 1, read_count },
	{ 0xe7, 2, read_clock },
};

VALUE_TABLE = {
	CPU_KNOB("smi.cycles", smm.cycles),
	CPU_KNOB("smi.period", smm.period),
	CPU_KNOB("smi.guest_only", smm.guest_only),
	CPU_KNOB("smi.no_freeze", smm.no_freeze),
	{ "smi.left", .get = get_left, .set = set_left },
	{ "smi.after", .set = set_after },
	{ "smi.register", .set = set_register },
	CPU_TRUTH("smi.count", smm.count),
};
