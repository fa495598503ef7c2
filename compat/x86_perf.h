/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Structures that are private to the kernel's x86 perf driver, with only the
 * members that we use. None may be touched before x86_perf_attach() succeeds.
 */
#ifndef PMUEXT_X86_PERF_H
#define PMUEXT_X86_PERF_H

#include <linux/percpu.h>
#include <linux/perf_event.h>

struct pmuext_feature;

/* struct event_constraint: the counters that an event may use. */
struct x86_constraint {
	u64 idxmsk64;
	u8 unused_1[16];
	int weight;
	int overlap;
	int flags;
	u8 unused_2[4];
};

/*
 * The start of struct cpu_hw_events: what is on this CPU's counters. Read it
 * with IRQs off. An NMI can then only stop an event, which clears its bit in
 * pebs_enabled and, in older kernels, its slot in events[].
 */
struct x86_cpu_events {
	/* By counter. */
	struct perf_event *events[X86_PMC_IDX_MAX];
	u8 unused_1[20];
	int n_events;
	u8 unused_2[784];
	/* In the order of scheduling. */
	struct perf_event *event_list[X86_PMC_IDX_MAX];
	struct x86_constraint *event_constraint[X86_PMC_IDX_MAX];
	u8 unused_3[16];
	struct debug_store *ds;
	u8 unused_4[16];
	u64 pebs_enabled;
};

extern struct x86_cpu_events __percpu *x86_perf_cpu_events;

/* For a feature's start(): check these layouts and find the variable. */
int x86_perf_attach(struct pmuext_feature *feature);

/* Likewise, for the rest, and that perf_guest_get_msrs() gives an array with room to spare. */
int x86_perf_attach_guest(struct pmuext_feature *feature);

/* What the kernel tells KVM of the PMU: the version, general counters and pebs_ept at least. */
void x86_perf_capability(struct x86_pmu_capability *pmu);

/* Whether the CPU writes PEBS records without a DS area, which KVM offers to no guest. */
bool x86_perf_has_arch_pebs(void);

extern u32 x86_perf_host_only_offset;

/* The counters whose events exclude guests. */
static __always_inline u64 x86_perf_host_only(const struct x86_cpu_events *cpuc)
{
	return *(const u64 *)((const void *)cpuc + x86_perf_host_only_offset);
}

#endif /* PMUEXT_X86_PERF_H */
