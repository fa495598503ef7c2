// SPDX-License-Identifier: GPL-2.0
/* The check of KVM's virtual PMU against the running kernel. */
#include "compat/kvm_pmu.h"
#include "layout.h"

/*
 * These are in the kernel's headers. But as we import nothing from KVM, no
 * symbol version would stop a module that was built from the wrong ones.
 */
static const struct pmuext_member pmc_members[] = {
	PMUEXT_MEMBER(kvm_pmc, idx),
	PMUEXT_MEMBER(kvm_pmc, is_paused),
	PMUEXT_MEMBER(kvm_pmc, eventsel),
	PMUEXT_MEMBER(kvm_pmc, perf_event),
	PMUEXT_MEMBER(kvm_pmc, vcpu),
	PMUEXT_MEMBER(kvm_pmc, current_config),
	{}
};

static const struct pmuext_member pmu_members[] = {
	PMUEXT_MEMBER(kvm_pmu, fixed_ctr_ctrl),
	PMUEXT_MEMBER(kvm_pmu, global_ctrl),
	PMUEXT_MEMBER(kvm_pmu, gp_counters),
	PMUEXT_MEMBER(kvm_pmu, fixed_counters),
	PMUEXT_MEMBER(kvm_pmu, reprogram_pmi),
	PMUEXT_MEMBER(kvm_pmu, pebs_enable),
	PMUEXT_MEMBER(kvm_pmu, host_cross_mapped_mask),
	{}
};

static const struct pmuext_member vcpu_members[] = {
	PMUEXT_MEMBER(kvm_vcpu, requests),
	PMUEXT_MEMBER(kvm_vcpu, arch),
	{}
};

static const struct pmuext_member vcpu_arch_members[] = {
	PMUEXT_MEMBER(kvm_vcpu_arch, pmu),
	{}
};

static const struct pmuext_layout layouts[] = {
	{ "kvm_pmc", sizeof(struct kvm_pmc), pmc_members },
	{ "kvm_pmu", 0, pmu_members },
	{ "kvm_vcpu", 0, vcpu_members },
	{ "kvm_vcpu_arch", 0, vcpu_arch_members },
};

int kvm_pmu_attach(struct pmuext_feature *feature)
{
	return pmuext_check_layouts(feature, layouts, ARRAY_SIZE(layouts));
}
