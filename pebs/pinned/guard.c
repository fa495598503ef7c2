// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a guest's PEBS off before KVM changes its EPT.
 *
 * Every such change, whether it comes from KVM's mmu notifier, from the VMM or from
 * KVM itself, enters the TDP MMU through one of the functions below, under mmu_lock
 * and with IRQs on. A notifier of our own could not do instead: KVM's would run
 * before it, for a VM that is younger than its permission.
 */
#include "compat/kvm_mmu.h"
#include "ept.h"
#include "guard.h"
#include "hook.h"
#include "vm.h"

#define PAGES_2M	BIT_ULL(EPT_INDEX_BITS)
#define PAGES_1G	BIT_ULL(2 * EPT_INDEX_BITS)

/* A change to part of a huge page is a change to all of it. */
static void lose_rounded(struct pinned_vm *vm, gfn_t start, gfn_t end, gfn_t pages)
{
	pinned_vm_lose(vm, round_down(start, pages),
		       round_up(min(end, PINNED_GFN_END), pages));
}

static void lose(struct kvm *kvm, gfn_t start, gfn_t end)
{
	struct pinned_vm *vm;

	rcu_read_lock();
	vm = pinned_vm_find(kvm);
	if (vm)
		lose_rounded(vm, start, end,
			     atomic64_read(&kvm->stat.pages_1g) ? PAGES_1G : PAGES_2M);
	rcu_read_unlock();
}

static void notrace on_all(unsigned long ip, unsigned long parent_ip,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	lose((void *)pmuext_hook_args(fregs)->di, 0, PINNED_GFN_END);
}

static void notrace on_slot(unsigned long ip, unsigned long parent_ip,
			    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct pt_regs *args = pmuext_hook_args(fregs);
	const struct kvm_memory_slot *slot = (void *)args->si;

	lose((void *)args->di, slot->base_gfn, slot->base_gfn + slot->npages);
}

static void notrace on_range(unsigned long ip, unsigned long parent_ip,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct pt_regs *args = pmuext_hook_args(fregs);
	const struct kvm_gfn_range *range = (void *)args->si;

	lose((void *)args->di, range->start, range->end);
}

static void notrace on_pages(unsigned long ip, unsigned long parent_ip,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct pt_regs *args = pmuext_hook_args(fregs);

	lose((void *)args->di, args->si, args->dx);
}

/*
 * A fault can split a huge page, replace a table with one, or leave a page clean.
 * Faults run side by side, so another may be making the VM's first 1 GiB page.
 * The stepper's own are at the first page in doubt, which it looks at again.
 */
static void notrace on_fault(unsigned long ip, unsigned long parent_ip,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct pt_regs *args = pmuext_hook_args(fregs);
	const struct kvm_vcpu *vcpu = (void *)args->di;
	const struct kvm_mmu_fault *fault = (void *)args->si;
	gfn_t gfn = fault->addr >> PAGE_SHIFT;
	struct pinned_vm *vm;

	rcu_read_lock();
	vm = pinned_vm_find(vcpu->kvm);
	if (vm && READ_ONCE(vm->stepper) != current)
		lose_rounded(vm, gfn, gfn + 1, PAGES_1G);
	rcu_read_unlock();
}

static void notrace on_destroy(unsigned long ip, unsigned long parent_ip,
			       struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct pinned_vm *vm;

	rcu_read_lock();
	vm = pinned_vm_find((void *)pmuext_hook_args(fregs)->di);
	if (vm)
		pinned_vm_destroyed(vm);
	rcu_read_unlock();
}

static struct pmuext_hook hooks[] = {
	{
		.function = "kvm_tdp_mmu_invalidate_all_roots",
		.others = (const char *const []) {
			"kvm_tdp_mmu_zap_all",
			"kvm_tdp_mmu_zap_sp",
			/* Under slots_lock instead. A new slot is not mapped. */
			"kvm_arch_memslots_updated",
			NULL
		},
		.signature = "p*",
		.ops.func = on_all,
	}, {
		.function = "kvm_tdp_mmu_wrprot_slot",
		.others = (const char *const []) {
			"kvm_tdp_mmu_clear_dirty_pt_masked",
			"kvm_tdp_mmu_clear_dirty_slot",
			"kvm_tdp_mmu_try_split_huge_pages",
			"kvm_tdp_mmu_write_protect_gfn",
			"kvm_tdp_mmu_zap_collapsible_sptes",
			NULL
		},
		.signature = "pp*",
		.ops.func = on_slot,
	}, {
		.function = "kvm_tdp_mmu_unmap_gfn_range",
		.others = (const char *const []) { "kvm_tdp_mmu_age_gfn_range", NULL },
		.signature = "pp*",
		.ops.func = on_range,
	},
	{ .function = "kvm_tdp_mmu_zap_leafs", .signature = "piii", .ops.func = on_pages },
	{ .function = "kvm_tdp_mmu_map", .signature = "pp", .ops.func = on_fault },
	{ .function = "kvm_arch_destroy_vm", .signature = "p", .ops.func = on_destroy },
};

int pinned_guard_start(struct pmuext_feature *feature)
{
	return pmuext_hooks_install(feature, hooks, ARRAY_SIZE(hooks));
}

void pinned_guard_stop(void)
{
	pmuext_hooks_remove(hooks, ARRAY_SIZE(hooks));
}
