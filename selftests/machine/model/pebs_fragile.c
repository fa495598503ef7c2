// SPDX-License-Identifier: GPL-2.0
#include "job.h"
#include "pebs_fragile.h"
#include "value.h"
#include "vmx.h"
#include "walk.h"

#define CR0_WRITE_PROTECT	BIT(16)
#define EFER_LONG_MODE_ACTIVE	BIT(10)

static u64 fragile;

static void check_page(struct cpu *cpu, enum pebs_access access, u64 linear)
{
	static const char *const names[] = {
		[PEBS_READ_DS_AREA] = "reads the DS area",
		[PEBS_WRITE_RECORD] = "writes a record",
		[PEBS_WRITE_INDEX] = "writes the index",
	};
	struct walk walk = {
		.cr3 = *cpu->hw.cr3,
		.write_protect = *cpu->hw.cr0 & CR0_WRITE_PROTECT,
		.ept_pointer = vmx_ept_pointer(cpu),
	};
	const char *obstacle;

	if (!is_canonical(linear))
		job_fail("CPU %d: a guest's PEBS %s at %#lx, which is not canonical",
			 cpu->index, names[access], linear);

	obstacle = walk_obstacle(&walk, linear, access != PEBS_READ_DS_AREA);
	if (obstacle)
		job_fail("CPU %d: a guest's PEBS %s at %#lx: %s at guest-physical %#lx%s",
			 cpu->index, names[access], linear, obstacle, walk.address,
			 walk.in_table ? ", in a page table" : "");
}

void pebs_fragile_access(struct cpu *cpu, enum pebs_access access, u64 linear, u32 size)
{
	u64 last_page = (linear + size - 1) & -PAGE_SIZE;

	if (!fragile || !cpu->in_guest)
		return;
	if (!(*cpu->hw.efer & EFER_LONG_MODE_ACTIVE))
		job_fail("CPU %d: cannot judge a guest's PEBS outside long mode", cpu->index);

	check_page(cpu, access, linear);
	if (last_page != (linear & -PAGE_SIZE))
		check_page(cpu, access, last_page);
}

/* A vCPU's list of MSRs to load at an exit can outlive its stay on a CPU. */
void pebs_fragile_host_record(struct cpu *cpu)
{
	const struct pebs *pebs = &cpu->pmu.pebs;

	if (!fragile)
		return;

	for (int i = 0; i < nr_cpus; i++) {
		if (i != cpu->index && pebs->ds_area == cpus[i].pmu.pebs.host_ds_area)
			job_fail("CPU %d: a host's PEBS record goes through CPU %d's DS area",
				 cpu->index, i);
	}
	if (pebs->ds_area != pebs->host_ds_area)
		job_fail("CPU %d: a host's PEBS record finds %#lx in DS_AREA, not its own %#lx",
			 cpu->index, pebs->ds_area, pebs->host_ds_area);
}

/* For what no table shows, such as the APIC-access page. */
void pebs_fragile_vm_exit(struct cpu *cpu, u32 reason)
{
	if (fragile)
		job_fail("CPU %d: a guest's PEBS write causes VM exit %u", cpu->index, reason);
}

VALUE_TABLE = {
	GLOBAL_KNOB("pebs.fragile", fragile),
};
