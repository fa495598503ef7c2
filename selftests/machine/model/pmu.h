/* SPDX-License-Identifier: GPL-2.0 */
/* The core PMU of an Intel server. */
#ifndef MODEL_PMU_H
#define MODEL_PMU_H

#include "types.h"

/* The most that any generation has. */
#define NR_GENERAL		8
#define NR_FIXED		4
/* Counters are numbered by their bit in GLOBAL_CTRL. */
#define FIRST_FIXED		32
#define NR_COUNTER_BITS		(FIRST_FIXED + NR_FIXED)
#define ALL_COUNTERS		((BIT(NR_GENERAL) - 1) | \
				 (BIT(NR_FIXED) - 1) << FIRST_FIXED)
#define COUNTER_WIDTH		48
#define COUNTER_MASK		(BIT(COUNTER_WIDTH) - 1)

#define STATUS_PEBS_BUFFER	BIT(62)
#define DEBUGCTL_FREEZE_IN_SMM	BIT(14)
#define MSR_DS_AREA		0x600

struct cpu;

enum event_id {
	EVENT_NONE,
	EVENT_INSTRUCTIONS,
	EVENT_CYCLES,
	EVENT_REF_CYCLES,
	EVENT_SLOTS,
	EVENT_BRANCHES,
	EVENT_LOADS,
	EVENT_STORES,
	EVENT_SMIS,
	NR_EVENTS
};

/* A step that has all the flags in @needs adds @weight. */
struct event {
	u32 needs;
	u32 weight;
};

extern const struct event pmu_events[NR_EVENTS];

struct counter {
	u64 value;
	/* The rest is decoded from the counter's control register. */
	struct event event;
	bool in_ring[2];
	bool interrupts;
	bool adaptive;
};

struct pebs {
	u64 enable;
	u64 data_cfg;
	u64 ds_area;
	/* What the host last put there by WRMSR. */
	u64 host_ds_area;
	/* DS_AREA was last set by a VM entry. */
	bool ds_area_is_guests;
	/* Counters that have overflowed and still owe a record. */
	u64 armed;
	/* A record is being written, so any VM exit now is its doing. */
	bool writing;

	u64 records;
	u64 guest_records;
	u64 ept_violations;
};

struct pmu {
	/* Counters that are enabled both globally and on their own. */
	u64 counting;
	/* Steps until a late PMI arrives, or 0. */
	u64 pmi_delay;

	bool frozen;
	u64 enabled;
	u64 global_ctrl;
	u64 global_status;
	u64 fixed_ctrl;
	u64 debugctl;
	u64 event_select[NR_GENERAL];
	struct counter counters[NR_COUNTER_BITS];
	struct pebs pebs;

	u64 pmi_skid;
	u64 pmi_count;
};

static inline bool pmu_is_busy(const struct pmu *pmu)
{
	return pmu->counting | pmu->pmi_delay;
}

/* These two may not return: a record or RDPMC can fault, or leave a guest. */
void pmu_step(struct cpu *cpu);
void pmu_rdpmc(struct cpu *cpu);

void pmu_set_global_ctrl(struct cpu *cpu, u64 value);
void pmu_select(struct cpu *cpu, u32 index, u64 select, enum event_id event);
void pmu_freeze(struct cpu *cpu, bool frozen);
void pmu_reset(struct pmu *pmu);
void pmu_raise_pmi(struct cpu *cpu);

/* Writes one record for @counters, and reloads them.  May not return. */
void pebs_take_record(struct cpu *cpu, u64 counters);

#endif /* MODEL_PMU_H */
