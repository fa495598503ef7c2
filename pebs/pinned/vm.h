/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A VM of an allowed process, and whether its PEBS may be on.
 *
 * Lock order: the permits' mutex, or else a vCPU's mutex, slots_lock and mmu_lock;
 * then pinned_vm.lock. The table's lock is innermost, and has IRQs off.
 */
#ifndef PMUEXT_PINNED_VM_H
#define PMUEXT_PINNED_VM_H

#include <linux/hashtable.h>
#include <linux/kvm_host.h>

#define PINNED_VM_HASH_BITS	6
/* Past every page of a guest. */
#define PINNED_GFN_END		BIT_ULL(52 - PAGE_SHIFT)

/* What keeps a VM's PEBS off. */
enum pinned_obstacle {
	PINNED_WAITING	= BIT(0),	/* its memory has yet to be surveyed */
	PINNED_MMU	= BIT(1),	/* its tables are not those that the guard watches */
	PINNED_UNLOCKED	= BIT(2),
	PINNED_LOGGED	= BIT(3),
	PINNED_UNMAPPED	= BIT(4),	/* some of its RAM is in doubt */
	PINNED_STUCK	= BIT(5),	/* and a page there could not be mapped */
	PINNED_NESTED	= BIT(6),
	PINNED_DENIED	= BIT(7),
	PINNED_GONE	= BIT(8),	/* and so is its struct kvm */
};

/**
 * struct pinned_vm - freed through RCU
 * @node: in the table
 * @kvm: the key. It may be used on a thread that holds it, or under @lock.
 * @obstacles: changed under @lock. A VM entry reads it without.
 * @root: the EPT that has been checked; written like @doubt_start
 * @next_step: in jiffies; written under @lock
 * @held: pinned_held_pages() at the last step
 * @stepper: the thread that is taking a step, and owns @held and the last survey
 * @armed: by vcpu_idx: KVM has the guest's DS_AREA in that vCPU's MSR lists
 * @lock: held with IRQs on, even while waiting for vCPUs to leave the guest
 * @doubt_start: the first page that may have lost its mapping since it was checked.
 *	Lowered under @lock with mmu_lock or slots_lock; raised under both of those.
 * @doubt_end: the page after the last
 * @last_step: when one last ended, in jiffies; under @lock
 * @losses: how often a whole mapping was lost; under @lock
 * @newly_allowed: its counters were placed with no regard to it
 * @generation: that of its memslots, at the last survey
 * @ram: its pages of RAM then
 * @unlocked: those that are neither locked nor pinned
 * @owner: its process
 * @rcu: for freeing
 */
struct pinned_vm {
	struct hlist_node node;
	struct kvm *kvm;
	unsigned int obstacles;
	hpa_t root;
	unsigned long next_step;
	unsigned long held;
	struct task_struct *stepper;
	DECLARE_BITMAP(armed, KVM_MAX_VCPUS);

	spinlock_t lock;	/* see above */
	gfn_t doubt_start;
	gfn_t doubt_end;
	unsigned long last_step;
	unsigned int losses;
	bool newly_allowed;
	u64 generation;
	unsigned long ram;
	unsigned long unlocked;
	struct pid *owner;
	struct rcu_head rcu;
};

extern struct hlist_head pinned_vms[1 << PINNED_VM_HASH_BITS];

/* Under RCU, or with preemption off. */
#define pinned_for_each_vm(vm, bucket)	hash_for_each_rcu(pinned_vms, bucket, vm, node)

/* Any context, under RCU or with preemption off. */
static __always_inline struct pinned_vm *pinned_vm_find(const struct kvm *kvm)
{
	struct pinned_vm *vm;

	hash_for_each_possible_rcu_notrace(pinned_vms, vm, node, (unsigned long)kvm)
		if (vm->kvm == kvm)
			return vm;
	return NULL;
}

/*
 * A nested guest shares its vCPU's MSR lists but not their lengths, and could keep a
 * stale DS_AREA. So a vCPU retracts at the entry after it sets this, before any VMXON.
 */
static __always_inline bool pinned_may_nest(const struct kvm_vcpu *vcpu)
{
	return READ_ONCE(vcpu->arch.cr4) & X86_CR4_VMXE;
}

/*
 * The positive permission for one VM entry. KVM has marked the vCPU as being in
 * its guest by then, so whoever adds an obstacle later waits for it to leave.
 * SMM has another root.
 */
static __always_inline bool pinned_vm_is_safe(const struct pinned_vm *vm,
					      const struct kvm_vcpu *vcpu)
{
	return !smp_load_acquire(&vm->obstacles) &&	/* pairs with set_obstacles() */
	       !pinned_may_nest(vcpu) && vcpu->arch.root_mmu.root.hpa == READ_ONCE(vm->root);
}

/* Starts to follow a VM, with IRQs off. NULL if another vCPU just has, or memory is short. */
struct pinned_vm *pinned_vm_add(struct kvm *kvm, struct pid *owner);
/* As KVM destroys it, under RCU. */
void pinned_vm_destroyed(struct pinned_vm *vm);
/* Drops those that are denied and at rest. Returns whether any is left. */
bool pinned_vms_prune(void);

/*
 * These need IRQs on. When they return with any obstacle in place, PEBS is off on
 * every vCPU. lose() comes before a change to the mappings of those pages.
 */
void pinned_vm_update(struct pinned_vm *vm, unsigned int clear, unsigned int set);
void pinned_vm_lose(struct pinned_vm *vm, gfn_t start, gfn_t end);

#endif /* PMUEXT_PINNED_VM_H */
