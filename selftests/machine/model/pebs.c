// SPDX-License-Identifier: GPL-2.0
/* PEBS: its registers, and the writing of records through paging and EPT. */
#include "generation.h"
#include "job.h"
#include "msr.h"
#include "pebs_fragile.h"
#include "pebs_record.h"
#include "value.h"
#include "vmx.h"

#define CFG_VALID		(GENMASK(3, 0) | GENMASK(31, 24))
#define WRMSR_LENGTH		2

struct debug_store {
	u64 branch_trace[4];
	u64 base;
	u64 index;
	u64 end;
	u64 threshold;
	u64 reset[NR_GENERAL + NR_FIXED];
};

/* The area ends with the reset value of the last counter that has PEBS. */
static u32 debug_store_size(void)
{
	return offsetof(struct debug_store, reset) +
	       __builtin_popcountll(generation.pebs_counters) * sizeof(u64);
}

/* A guest that leaves its own area unmapped takes a page fault instead. */
static void check_mapped(struct cpu *cpu, u64 address, u32 size)
{
	u64 unused;

	if (!cpu->in_guest &&
	    !(bochs_translate(&cpu->hw, address, &unused) &&
	      bochs_translate(&cpu->hw, address + size - 1, &unused)))
		job_fail("CPU %d: PEBS at unmapped address %#lx", cpu->index, address);
}

static void check_owner(struct cpu *cpu)
{
	if (cpu->in_guest && vmx_guest_chose_ds_area(cpu))
		return;
	if (cpu->in_guest != cpu->pmu.pebs.ds_area_is_guests)
		job_fail("CPU %d: a %s's PEBS record goes through the %s's DS area",
			 cpu->index, cpu->in_guest ? "guest" : "host",
			 cpu->in_guest ? "host" : "guest");
	if (!cpu->in_guest)
		pebs_fragile_host_record(cpu);
}

/* Only the last write moves the index, so a fault leaves no half record. */
static void append_record(struct cpu *cpu, u64 counters, struct debug_store *ds)
{
	struct pebs *pebs = &cpu->pmu.pebs;
	u64 index_address = pebs->ds_area + offsetof(struct debug_store, index);
	struct record record = {};

	pebs_fill_record(cpu, counters, &record);
	if (ds->index < ds->base || ds->index + record.size > ds->end)
		return;

	check_mapped(cpu, ds->index, record.size);
	pebs_fragile_access(cpu, PEBS_WRITE_RECORD, ds->index, record.size);
	pebs_fragile_access(cpu, PEBS_WRITE_INDEX, index_address, sizeof(ds->index));
	bochs_linear_write(&cpu->hw, ds->index, record.words, record.size);
	ds->index += record.size;
	bochs_linear_write(&cpu->hw, index_address, &ds->index, sizeof(ds->index));

	pebs->records++;
	pebs->guest_records += cpu->in_guest;
}

/*
 * After an EPT violation the counters stay armed, and the record is taken at
 * their next event.
 */
noinline void pebs_take_record(struct cpu *cpu, u64 counters)
{
	struct pmu *pmu = &cpu->pmu;
	struct debug_store ds;
	bool interrupt = false;
	int bit;

	check_owner(cpu);
	check_mapped(cpu, pmu->pebs.ds_area, debug_store_size());
	pebs_fragile_access(cpu, PEBS_READ_DS_AREA, pmu->pebs.ds_area, debug_store_size());

	pmu->pebs.writing = true;
	bochs_linear_read(&cpu->hw, pmu->pebs.ds_area, &ds, debug_store_size());
	append_record(cpu, counters, &ds);
	pmu->pebs.writing = false;

	pmu->pebs.armed &= ~counters;
	for_each_bit(bit, counters) {
		int slot = bit < FIRST_FIXED ? bit : NR_GENERAL + bit - FIRST_FIXED;

		pmu->counters[bit].value = ds.reset[slot] & COUNTER_MASK;
		interrupt |= pmu->counters[bit].interrupts;
	}

	if (ds.index >= ds.threshold) {
		pmu->global_status |= STATUS_PEBS_BUFFER;
		interrupt = true;
	}
	if (interrupt)
		pmu_raise_pmi(cpu);
}

static bool read_enable(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.pebs.enable;
	return true;
}

static bool write_enable(struct cpu *cpu, u32 index, u64 value)
{
	if (value & ~(generation.pebs_counters | generation.pebs_latency_bits))
		return false;

	cpu->pmu.pebs.enable = value;
	cpu->pmu.pebs.armed &= value;
	return true;
}

static bool read_data_cfg(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.pebs.data_cfg;
	return generation.adaptive;
}

static bool write_data_cfg(struct cpu *cpu, u32 index, u64 value)
{
	if (!generation.adaptive || value & ~CFG_VALID)
		return false;

	cpu->pmu.pebs.data_cfg = value;
	return true;
}

static bool read_ds_area(struct cpu *cpu, u32 index, u64 *value)
{
	*value = cpu->pmu.pebs.ds_area;
	return true;
}

/* A VM entry or exit has already jumped away when it loads its list of MSRs. */
static bool host_runs_wrmsr(struct cpu *cpu)
{
	return cpu->step.place != IN_GUEST && *cpu->hw.rip == cpu->step.ip + WRMSR_LENGTH;
}

/* A VM entry writes through here too, and then claims the area for its guest. */
static bool write_ds_area(struct cpu *cpu, u32 index, u64 value)
{
	if (!is_canonical(value))
		return false;

	cpu->pmu.pebs.ds_area = value;
	cpu->pmu.pebs.ds_area_is_guests = cpu->in_guest;
	if (host_runs_wrmsr(cpu))
		cpu->pmu.pebs.host_ds_area = value;
	return true;
}

MSR_TABLE = {
	{ 0x3f1, 1, read_enable, write_enable },
	{ 0x3f2, 1, read_data_cfg, write_data_cfg },
	{ MSR_DS_AREA, 1, read_ds_area, write_ds_area },
};

VALUE_TABLE = {
	CPU_TRUTH("pebs.ds_area", pmu.pebs.ds_area),
	CPU_TRUTH("pebs.records", pmu.pebs.records),
	CPU_TRUTH("pebs.guest_records", pmu.pebs.guest_records),
	CPU_TRUTH("pebs.ept_violations", pmu.pebs.ept_violations),
};
