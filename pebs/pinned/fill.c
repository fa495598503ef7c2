// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping all of a guest's RAM, and proving that it is.
 *
 * A page leaves doubt only when a walk of the tables finds it mapped, whatever a
 * fault has reported. The guard hears of a change as it begins, and some drop
 * mmu_lock before they end, so no walk may count during one. Each of those holds
 * slots_lock, or raises mmu_invalidate_in_progress, or has made the root obsolete.
 */
#include <linux/pagemap.h>

#include "compat/kvm_mmu.h"
#include "ept.h"
#include "fill.h"
#include "survey.h"

/* A fault may lose a race, and is then to be repeated. */
#define MAX_TRIES	3

enum progress {
	ADVANCED,
	HOLE,
	BUSY,
	FINISHED,
};

struct hole {
	gfn_t gfn;
	unsigned long address;
	unsigned int tries;
};

static bool survey_holds(const struct pinned_vm *vm)
{
	return kvm_memslots(vm->kvm)->generation == vm->generation;
}

static bool tables_are_changing(struct kvm_vcpu *vcpu)
{
	return !VALID_PAGE(vcpu->arch.mmu->root.hpa) || vcpu->kvm->mmu_invalidate_in_progress ||
	       kvm_test_request(KVM_REQ_MMU_FREE_OBSOLETE_ROOTS, vcpu);
}

static enum progress check_one_table(struct pinned_vm *vm, const struct kvm_mmu *mmu,
				     struct hole *hole)
{
	const struct pinned_ept ept = {
		.root = mmu->root.hpa,
		.levels = mmu->root_role.level,
		.has_marks = !mmu->root_role.ad_disabled,
	};
	const struct kvm_memory_slot *slot;
	gfn_t gfn;

	slot = pinned_next_ram(vm->kvm, vm->doubt_start, vm->doubt_end);
	if (!slot) {
		pinned_vm_update(vm, PINNED_UNMAPPED | PINNED_STUCK, 0);
		return FINISHED;
	}

	gfn = max(vm->doubt_start, slot->base_gfn);
	vm->doubt_start = pinned_ept_advance(&ept, gfn, slot->base_gfn + slot->npages);
	if (vm->doubt_start != gfn)
		return ADVANCED;

	hole->tries = hole->gfn == gfn ? hole->tries + 1 : 0;
	hole->gfn = gfn;
	hole->address = __gfn_to_hva_memslot(slot, gfn);
	return HOLE;
}

static enum progress look_locked(struct pinned_vm *vm, struct kvm_vcpu *vcpu, struct hole *hole)
{
	const struct kvm_mmu *mmu = vcpu->arch.mmu;

	if (!survey_holds(vm) || tables_are_changing(vcpu))
		return BUSY;
	if (!kvm_mmu_is_tdp(vm->kvm)) {
		pinned_vm_update(vm, 0, PINNED_MMU);
		return FINISHED;
	}

	if (vm->root != mmu->root.hpa) {
		pinned_vm_lose(vm, 0, PINNED_GFN_END);
		WRITE_ONCE(vm->root, mmu->root.hpa);
	}
	if (!(READ_ONCE(vm->obstacles) & PINNED_UNMAPPED))
		return FINISHED;
	return check_one_table(vm, mmu, hole);
}

static enum progress look(struct pinned_vm *vm, struct kvm_vcpu *vcpu, struct hole *hole)
{
	struct kvm *kvm = vm->kvm;
	enum progress progress;

	if (!mutex_trylock(&kvm->slots_lock))
		return BUSY;
	write_lock(&kvm->mmu_lock);
	progress = look_locked(vm, vcpu, hole);
	write_unlock(&kvm->mmu_lock);
	mutex_unlock(&kvm->slots_lock);
	return progress;
}

/*
 * The write fault is the process's. KVM is told of a read, which it too maps for
 * writing if the process may write. Where it could not serve a write, it would
 * emulate the guest's next instruction as if that had caused it. So it would for a
 * page without a slot, but a slot outlasts an SRCU section in which it was valid.
 * Calling the page present keeps KVM from a short cut that adds no access.
 */
static void map_page(const struct pinned_vm *vm, struct kvm_vcpu *vcpu, const struct hole *hole)
{
	int srcu;

	if (fault_in_safe_writeable((char __user *)hole->address, 1))
		return;

	srcu = srcu_read_lock(&vcpu->kvm->srcu);
	if (survey_holds(vm))
		kvm_mmu_calls.page_fault(vcpu, gfn_to_gpa(hole->gfn),
					 PFERR_PRESENT_MASK | PFERR_USER_MASK, NULL, 0);
	srcu_read_unlock(&vcpu->kvm->srcu, srcu);
}

bool pinned_fill(struct pinned_vm *vm, struct kvm_vcpu *vcpu, u64 deadline)
{
	struct hole hole = { .gfn = PINNED_GFN_END };
	enum progress progress;

	do {
		progress = look(vm, vcpu, &hole);
		if (progress == FINISHED || progress == BUSY)
			return progress == BUSY;
		if (progress == HOLE && hole.tries == MAX_TRIES) {
			pinned_vm_update(vm, 0, PINNED_STUCK);
			return false;
		}
		if (progress == HOLE)
			map_page(vm, vcpu, &hole);
	} while (ktime_get_ns() < deadline && !need_resched() && !signal_pending(current));

	if (!hole.tries)
		pinned_vm_update(vm, PINNED_STUCK, 0);
	return true;
}
