// SPDX-License-Identifier: GPL-2.0
/* What the kernel's x86 perf driver has found, and the check of x86_perf.h against it. */
#include <linux/bitfield.h>

#include "compat/cpu.h"
#include "compat/exports.h"
#include "compat/x86_perf.h"
#include "layout.h"

#define PEBS_FORMAT_FIELD	GENMASK_ULL(11, 8)
#define FIRST_FORMAT_WITH_EPT	5
#define LAST_FORMAT_WITH_DS	6
#define FORMAT_ARCHITECTURAL	0xf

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

static unsigned int pebs_format(void)
{
	u64 capabilities = 0;

	if (boot_cpu_has(X86_FEATURE_PDCM))
		rdmsrq(MSR_IA32_PERF_CAPABILITIES, capabilities);
	return FIELD_GET(PEBS_FORMAT_FIELD, capabilities);
}

bool x86_perf_has_arch_pebs(void)
{
	return pebs_format() == FORMAT_ARCHITECTURAL;
}

/* The kernel's rule. Before format 5, only the model tells that PEBS survives EPT. */
static bool pebs_survives_ept(void)
{
	/* Ice Lake X and D, Sapphire Rapids and Emerald Rapids. */
	static const u8 servers[] = { 0x6a, 0x6c, 0x8f, 0xcf };
	unsigned int format = pebs_format();

	if (format >= FIRST_FORMAT_WITH_EPT)
		return format <= LAST_FORMAT_WITH_DS;
	return boot_cpu_data.x86 == 6 && memchr(servers, boot_cpu_data.x86_model, sizeof(servers));
}

void x86_perf_capability(struct x86_pmu_capability *pmu)
{
	union cpuid10_eax perfmon = { .full = 0 };

	if (PMUEXT_MAY_ACT_FOR_KVM) {
		perf_get_x86_pmu_capability(pmu);
		return;
	}

	if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		perfmon.full = cpuid_eax(0xa);
	*pmu = (struct x86_pmu_capability) {
		.version = perfmon.split.version_id,
		.num_counters_gp = perfmon.split.num_counters,
		.pebs_ept = pebs_survives_ept(),
	};
}
