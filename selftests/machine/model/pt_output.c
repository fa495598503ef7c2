// SPDX-License-Identifier: GPL-2.0
/*
 * Where trace bytes go.  What silicon would call an operational error can only
 * come of a driver's mistake, so it ends the run.
 */
#include "cpu.h"
#include "job.h"

#define ENTRY_END		BIT(0)
#define ENTRY_INTERRUPT		BIT(2)
#define ENTRY_STOP		BIT(4)
#define ENTRY_SIZE		GENMASK(9, 6)
#define ENTRY_ADDRESS		GENMASK(PHYSICAL_BITS - 1, 12)

#define MASK_ONES		GENMASK(6, 0)
#define MASK_INDEX(mask)	FIELD(mask, 31, 7)
#define MASK_OFFSET(mask)	FIELD(mask, 63, 32)

#define GLOBAL_STATUS_TRACE	BIT(55)
/* With one entry to a table, the PMI is raised this far from the end. */
#define EARLY_PMI_BYTES		512

static void require(struct cpu *cpu, bool condition, const char *complaint)
{
	if (!condition)
		job_fail("CPU %d: %s, with OUTPUT_BASE %#lx and OUTPUT_MASK %#lx",
			 cpu->index, complaint, cpu->pt.output_base,
			 cpu->pt.output_mask);
}

static u64 read_entry(struct cpu *cpu, u64 index)
{
	u64 address = cpu->pt.output_base + index * sizeof(u64), entry;

	pt_audit_table(cpu, address);
	bochs_physical_read(address, &entry, sizeof(entry));
	require(cpu, entry & ENTRY_END ? !(entry & ~(ENTRY_ADDRESS | ENTRY_END)) :
		!(entry & ~(ENTRY_ADDRESS | ENTRY_SIZE | ENTRY_STOP | ENTRY_INTERRUPT)),
		"reserved bits in a ToPA entry");
	return entry;
}

static void enter_region(struct cpu *cpu)
{
	struct pt *pt = &cpu->pt;
	u64 index = MASK_INDEX(pt->output_mask), entry = read_entry(cpu, index);

	require(cpu, !(entry & ENTRY_END), "output begins at an END entry");
	require(cpu, pt->cpuid.ecx & HAS_MANY_ENTRIES ||
		(!index && read_entry(cpu, 1) == (pt->output_base | ENTRY_END)),
		"a single-entry ToPA table does not lead back to itself");

	pt->region = (struct pt_region){
		.address = entry & ENTRY_ADDRESS,
		.size = PAGE_SIZE << FIELD(entry, 9, 6),
		.interrupts = entry & ENTRY_INTERRUPT,
		.stops = entry & ENTRY_STOP,
	};
	require(cpu, !(pt->region.address % pt->region.size), "a misaligned region");
}

void pt_output_begin(struct cpu *cpu)
{
	struct pt *pt = &cpu->pt;
	u64 size = (u64)(u32)pt->output_mask + 1;

	if (pt->ctl & CTL_TOPA) {
		require(cpu, !(pt->output_base % PAGE_SIZE), "a misaligned ToPA table");
		enter_region(cpu);
	} else {
		require(cpu, !(size & (size - 1)) && !(pt->output_base % size),
			"a misaligned single range");
		pt->region = (struct pt_region){ pt->output_base, size };
	}
	require(cpu, MASK_OFFSET(pt->output_mask) < pt->region.size,
		"an offset beyond its region");
}

static void leave_region(struct cpu *cpu)
{
	struct pt *pt = &cpu->pt;
	u64 index = MASK_INDEX(pt->output_mask) + 1, entry;

	if (!(pt->ctl & CTL_TOPA)) {
		pt->output_mask = (u32)pt->output_mask;
		return;
	}
	if (pt->region.stops) {
		pt->status |= STATUS_STOPPED;
		pt->stops++;
		return;
	}

	entry = read_entry(cpu, index);
	if (entry & ENTRY_END) {
		pt->output_base = entry & ENTRY_ADDRESS;
		index = 0;
	}
	pt->output_mask = index << 7 | MASK_ONES;
	enter_region(cpu);
}

static void interrupt_if_due(struct cpu *cpu, u64 room_before, u64 room)
{
	struct pt *pt = &cpu->pt;
	u64 margin = pt->cpuid.ecx & HAS_MANY_ENTRIES ? 0 : EARLY_PMI_BYTES;

	if (!pt->region.interrupts || room_before <= margin || room > margin)
		return;

	pt->pmis++;
	cpu->pmu.global_status |= GLOBAL_STATUS_TRACE;
	pmu_raise_pmi(cpu);
}

void pt_output(struct cpu *cpu, const void *data, size_t size)
{
	struct pt *pt = &cpu->pt;

	while (size && pt_may_output(pt)) {
		u64 offset = MASK_OFFSET(pt->output_mask);
		u64 address = pt->region.address + offset;
		u64 room = pt->region.size - offset;
		u64 part = min(min(size, room), PAGE_SIZE - address % PAGE_SIZE);

		pt_audit_output(cpu, address, data, part);
		bochs_physical_write(address, data, part);
		data += part;
		size -= part;
		pt->output_mask += part << 32;
		pt->bytes_since_psb += part;
		pt->bytes += part;

		interrupt_if_due(cpu, room, room - part);
		if (part == room)
			leave_region(cpu);
	}
}
