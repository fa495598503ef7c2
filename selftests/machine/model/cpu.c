// SPDX-License-Identifier: GPL-2.0
#include "boot.h"
#include "console.h"
#include "cpu.h"
#include "iommu.h"
#include "job.h"
#include "value.h"
#include "vmx.h"

/* Also the grain of the TSC, which moves between rounds. */
#define STEPS_PER_TURN		50
#define ROUNDS_PER_JOB_CHECK	(1 << 16)

struct cpu cpus[MAX_CPUS];
struct cpu *running;
int nr_cpus;

__always_inline void cpu_begin_step(struct cpu *cpu)
{
	struct step *step = &cpu->step;

	if (unlikely(*cpu->hw.in_guest && !cpu->in_guest))
		vmx_enter(cpu);

	step->ip = *cpu->hw.rip;
	step->flags = 0;
	step->user = *cpu->hw.cpl;
	step->place = cpu->in_guest ? IN_GUEST : step->user;

	if (unlikely(*cpu->hw.in_smm)) {
		step->place = IN_SMM;
		if (!cpu->smm.active)
			smm_switch(cpu);
	}
	if (unlikely(cpu->flow.followers))
		flow_begin_step(cpu);
}

/* Not called for an instruction that faults or causes a VM exit. */
__always_inline void cpu_end_step(struct cpu *cpu)
{
	struct step *step = &cpu->step;

	if (*cpu->hw.rip != step->ip || step->flags & STEP_BRANCH)
		step->flags |= STEP_RETIRED;
	cpu->steps[step->place][step->flags]++;

	if (unlikely((u32)*cpu->hw.gpr[RCX] == MSR_VMX_MISC))
		vmx_amend_misc(cpu);
	if (unlikely(cpu->flow.followers))
		flow_end_step(cpu);
	if (pmu_is_busy(&cpu->pmu))
		pmu_step(cpu);
	if (unlikely(step->place == IN_SMM) && !*cpu->hw.in_smm)
		smm_switch(cpu);
}

/* Each processor runs a turn from the same instant; the longest sets the pace. */
static void run_round(void)
{
	u64 start = bochs_time(), end = start;

	for (running = cpus; ; running++) {
		u64 reached;

		running->steps_left = STEPS_PER_TURN;
		bochs_cpu_run(running);
		reached = start + (STEPS_PER_TURN - running->steps_left) * TICKS_PER_STEP;
		if (reached > end)
			end = reached;
		if (running->index == nr_cpus - 1)
			break;
	}

	if (end == start)
		bochs_time_skip_to_next_timer();
	/* With one processor, the emulator moves the clock as well. */
	else if (end > bochs_time())
		bochs_time_advance(end - bochs_time());
}

void machine_main(void)
{
	nr_cpus = bochs_cpu_count();
	if (nr_cpus > MAX_CPUS)
		job_fail("the model has room for %d CPUs", MAX_CPUS);

	for (int i = 0; i < nr_cpus; i++) {
		cpus[i].index = i;
		bochs_cpu_attach(&cpus[i].hw, i);
		pt_init(&cpus[i].pt);
		smm_init(&cpus[i]);
	}
	values_apply_settings(boot_option("MACHINE_SETTINGS"));
	console_init();
	iommu_init();

	for (;;) {
		for (int i = 0; i < ROUNDS_PER_JOB_CHECK; i++)
			run_round();
		job_check_client();
	}
}
