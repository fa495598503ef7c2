// SPDX-License-Identifier: GPL-2.0
/* Suspend to RAM.  The chipset wakes at once, through a reset and the BIOS. */
#include <string.h>

#include "iommu.h"
#include "job.h"
#include "value.h"

static u64 may_suspend;

static void lose_registers(struct cpu *cpu)
{
	memset(cpu->plain_msrs, 0, sizeof(cpu->plain_msrs));
	pmu_reset(&cpu->pmu);
	pt_reset(&cpu->pt);
	cpu->steps_at_reset = cpu_steps(cpu);
	cpu->smm.register_offset = -cpu->smm.count;
	cpu->smm.relocated = false;
	cpu->resets++;
}

void cpu_reset(struct cpu *cpu)
{
	if (!may_suspend)
		job_fail("the machine was reset");
	lose_registers(cpu);
	iommu_reset();
}

VALUE_TABLE = {
	GLOBAL_KNOB("power.may_suspend", may_suspend),
	CPU_TRUTH("power.resets", resets),
};
