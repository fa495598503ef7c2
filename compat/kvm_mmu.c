// SPDX-License-Identifier: GPL-2.0
/* The check of kvm_mmu.h, and of the public layouts beside it, against the running KVM. */
#include <linux/module.h>

#include "compat/exports.h"
#include "compat/kvm_mmu.h"
#include "layout.h"

struct kvm_mmu_calls kvm_mmu_calls __read_mostly;

static const struct pmuext_member fault_members[] = {
	PMUEXT_MEMBER(kvm_mmu_fault, addr),
	{}
};

static const struct pmuext_member vm_members[] = {
	PMUEXT_MEMBER(kvm, mmu_lock),
	PMUEXT_MEMBER(kvm, slots_lock),
	PMUEXT_MEMBER(kvm, mm),
	PMUEXT_MEMBER(kvm, memslots),
	PMUEXT_MEMBER(kvm, vcpu_array),
	PMUEXT_MEMBER(kvm, online_vcpus),
	PMUEXT_MEMBER(kvm, stat),
	PMUEXT_MEMBER(kvm, arch),
	PMUEXT_MEMBER(kvm, srcu),
	PMUEXT_MEMBER(kvm, mmu_invalidate_in_progress),
	{}
};

static const struct pmuext_member vm_arch_members[] = {
	PMUEXT_MEMBER(kvm_arch, tdp_mmu_roots),
	{}
};

static const struct pmuext_member vm_stat_members[] = {
	PMUEXT_MEMBER(kvm_vm_stat, pages_1g),
	{}
};

static const struct pmuext_member vcpu_members[] = {
	PMUEXT_MEMBER(kvm_vcpu, kvm),
	PMUEXT_MEMBER(kvm_vcpu, vcpu_idx),
	{}
};

static const struct pmuext_member vcpu_arch_members[] = {
	PMUEXT_MEMBER(kvm_vcpu_arch, cr4),
	PMUEXT_MEMBER(kvm_vcpu_arch, mmu),
	PMUEXT_MEMBER(kvm_vcpu_arch, root_mmu),
	{}
};

static const struct pmuext_member pmu_members[] = {
	PMUEXT_MEMBER(kvm_pmu, ds_area),
	{}
};

static const struct pmuext_member mmu_members[] = {
	PMUEXT_MEMBER(kvm_mmu, root),
	PMUEXT_MEMBER(kvm_mmu, root_role),
	{}
};

static const struct pmuext_member slots_members[] = {
	PMUEXT_MEMBER(kvm_memslots, generation),
	PMUEXT_MEMBER(kvm_memslots, gfn_tree),
	PMUEXT_MEMBER(kvm_memslots, node_idx),
	{}
};

static const struct pmuext_member slot_members[] = {
	PMUEXT_MEMBER(kvm_memory_slot, gfn_node),
	PMUEXT_MEMBER(kvm_memory_slot, base_gfn),
	PMUEXT_MEMBER(kvm_memory_slot, npages),
	PMUEXT_MEMBER(kvm_memory_slot, userspace_addr),
	PMUEXT_MEMBER(kvm_memory_slot, flags),
	PMUEXT_MEMBER(kvm_memory_slot, id),
	{}
};

static const struct pmuext_member range_members[] = {
	PMUEXT_MEMBER(kvm_gfn_range, start),
	PMUEXT_MEMBER(kvm_gfn_range, end),
	{}
};

static const struct pmuext_layout layouts[] = {
	{ "kvm_page_fault", 0, fault_members },
	{ "kvm", 0, vm_members },
	{ "kvm_arch", 0, vm_arch_members },
	{ "kvm_vm_stat", 0, vm_stat_members },
	{ "kvm_vcpu", 0, vcpu_members },
	{ "kvm_vcpu_arch", 0, vcpu_arch_members },
	{ "kvm_pmu", 0, pmu_members },
	{ "kvm_mmu", 0, mmu_members },
	{ "kvm_memslots", 0, slots_members },
	{ "kvm_memory_slot", 0, slot_members },
	{ "kvm_gfn_range", 0, range_members },
};

int kvm_mmu_attach(struct pmuext_feature *feature)
{
	u32 unused;
	int err;

	err = pmuext_check_layouts(feature, layouts, ARRAY_SIZE(layouts));
	if (err)
		return err;

	/*
	 * This member came with the rule that a root lasts until it is invalidated.
	 * Before, the last vCPU to leave a root freed it, past all of our hooks.
	 */
	err = pmuext_find_member(feature, "kvm_mmu_page", "tdp_mmu_scheduled_root_to_zap",
				 sizeof(bool), &unused);
	if (err)
		return err;

	return pmuext_check_function(feature, "kvm_mmu_page_fault", "piivi") ?:
	       pmuext_check_function(feature, "kvm_make_all_cpus_request", "pi");
}

int kvm_mmu_get(void)
{
	kvm_mmu_calls.page_fault = pmuext_get_kvm_symbol("kvm_mmu_page_fault");
	if (!kvm_mmu_calls.page_fault)
		return -ENODEV;

	kvm_mmu_calls.request_all = pmuext_get_kvm_symbol("kvm_make_all_cpus_request");
	if (!kvm_mmu_calls.request_all) {
		__symbol_put("kvm_mmu_page_fault");
		return -ENODEV;
	}
	return 0;
}

void kvm_mmu_put(void)
{
	__symbol_put("kvm_make_all_cpus_request");
	__symbol_put("kvm_mmu_page_fault");
}
