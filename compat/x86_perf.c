// SPDX-License-Identifier: GPL-2.0
/* The check of x86_perf.h against the running kernel. */
#include "compat/x86_perf.h"
#include "layout.h"

struct x86_cpu_events __percpu *x86_perf_cpu_events __read_mostly;
u32 x86_perf_host_only_offset __read_mostly;

static const struct pmuext_member constraint_members[] = {
	PMUEXT_MEMBER(x86_constraint, idxmsk64),
	PMUEXT_MEMBER(x86_constraint, weight),
	PMUEXT_MEMBER(x86_constraint, overlap),
	PMUEXT_MEMBER(x86_constraint, flags),
	{}
};

static const struct pmuext_member cpu_events_members[] = {
	PMUEXT_MEMBER(x86_cpu_events, events),
	PMUEXT_MEMBER(x86_cpu_events, n_events),
	PMUEXT_MEMBER(x86_cpu_events, event_list),
	PMUEXT_MEMBER(x86_cpu_events, event_constraint),
	PMUEXT_MEMBER(x86_cpu_events, ds),
	PMUEXT_MEMBER(x86_cpu_events, pebs_enabled),
	{}
};

static const struct pmuext_layout layouts[] = {
	{ "event_constraint", sizeof(struct x86_constraint), constraint_members },
	{ "cpu_hw_events", 0, cpu_events_members },
};

int x86_perf_attach(struct pmuext_feature *feature)
{
	void __percpu *address;
	int err;

	err = pmuext_check_layouts(feature, layouts, ARRAY_SIZE(layouts));
	if (err)
		return err;

	err = pmuext_find_percpu(feature, "cpu_hw_events",
				 sizeof(struct x86_cpu_events), &address);
	if (err)
		return err;

	x86_perf_cpu_events = address;
	return 0;
}

int x86_perf_attach_guest(struct pmuext_feature *feature)
{
	u32 unused;

	return pmuext_find_member(feature, "cpu_hw_events", "intel_ctrl_host_mask",
				  sizeof(u64), &x86_perf_host_only_offset) ?:
	       pmuext_find_member(feature, "cpu_hw_events", "guest_switch_msrs",
				  X86_PMC_IDX_MAX * sizeof(struct perf_guest_switch_msr), &unused);
}
