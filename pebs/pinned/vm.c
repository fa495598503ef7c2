// SPDX-License-Identifier: GPL-2.0
/* The table of VMs, and the changes of their obstacles. */
#include <linux/module.h>
#include <linux/slab.h>

#include "compat/kvm_mmu.h"
#include "vm.h"

DEFINE_READ_MOSTLY_HASHTABLE(pinned_vms, PINNED_VM_HASH_BITS);
static DEFINE_RAW_SPINLOCK(table_lock);

static void free_vm(struct rcu_head *rcu)
{
	struct pinned_vm *vm = container_of(rcu, struct pinned_vm, rcu);

	put_pid(vm->owner);
	kfree(vm);
}

struct pinned_vm *pinned_vm_add(struct kvm *kvm, struct pid *owner)
{
	struct pinned_vm *vm = kzalloc(sizeof(*vm), GFP_NOWAIT | __GFP_NOWARN);
	unsigned long irqs;
	bool known;

	if (!vm)
		return NULL;

	spin_lock_init(&vm->lock);
	vm->kvm = kvm;
	vm->owner = get_pid(owner);
	vm->obstacles = PINNED_WAITING | PINNED_UNMAPPED;
	vm->newly_allowed = true;
	vm->root = INVALID_PAGE;
	vm->next_step = jiffies;
	vm->last_step = jiffies - 1;

	raw_spin_lock_irqsave(&table_lock, irqs);
	known = pinned_vm_find(kvm);
	if (!known)
		hash_add_rcu(pinned_vms, &vm->node, (unsigned long)kvm);
	raw_spin_unlock_irqrestore(&table_lock, irqs);

	if (!known)
		return vm;

	free_vm(&vm->rcu);
	return NULL;
}

/* Pruning and KVM's destruction of the VM can race to this. */
static void remove_vm(struct pinned_vm *vm)
{
	unsigned long irqs;
	bool first;

	spin_lock(&vm->lock);
	first = !(vm->obstacles & PINNED_GONE);
	WRITE_ONCE(vm->obstacles, vm->obstacles | PINNED_GONE);
	raw_spin_lock_irqsave(&table_lock, irqs);
	hash_del_rcu(&vm->node);
	raw_spin_unlock_irqrestore(&table_lock, irqs);
	spin_unlock(&vm->lock);

	if (first)
		call_rcu(&vm->rcu, free_vm);
}

/* No vCPU will run again, so their MSR lists no longer matter. */
void pinned_vm_destroyed(struct pinned_vm *vm)
{
	unsigned int armed = bitmap_weight(vm->armed, KVM_MAX_VCPUS);

	remove_vm(vm);
	while (armed--)
		module_put(THIS_MODULE);
}

/* No vCPU of a denied VM can arm itself, and none can take a step once we pose as one. */
bool pinned_vms_prune(void)
{
	struct pinned_vm *vm;
	unsigned int bucket;
	bool any = false;

	rcu_read_lock();
	pinned_for_each_vm(vm, bucket) {
		if (READ_ONCE(vm->obstacles) & PINNED_DENIED &&
		    bitmap_empty(vm->armed, KVM_MAX_VCPUS) &&
		    !cmpxchg(&vm->stepper, NULL, current))
			remove_vm(vm);
		else
			any = true;
	}
	rcu_read_unlock();
	return any;
}

static void set_obstacles(struct pinned_vm *vm, unsigned int obstacles)
{
	bool toggles = !obstacles != !vm->obstacles;

	lockdep_assert_held(&vm->lock);

	/*
	 * KVM flushes nothing when it makes a page writable, and lets the stale
	 * entry cause one more EPT violation.
	 */
	if (toggles && !obstacles)
		kvm_mmu_calls.request_all(vm->kvm, KVM_REQ_TLB_FLUSH);

	smp_store_release(&vm->obstacles, obstacles);	/* pairs with pinned_vm_is_safe() */

	/* Either we see a vCPU in its guest, or its VM entry sees the store. */
	if (toggles) {
		smp_mb();	/* pairs with the barrier after KVM sets vcpu->mode */
		kvm_mmu_calls.request_all(vm->kvm, KVM_REQ_OUTSIDE_GUEST_MODE);
	}
}

void pinned_vm_update(struct pinned_vm *vm, unsigned int clear, unsigned int set)
{
	spin_lock(&vm->lock);
	set_obstacles(vm, (vm->obstacles & ~clear) | set);
	spin_unlock(&vm->lock);
}

void pinned_vm_lose(struct pinned_vm *vm, gfn_t start, gfn_t end)
{
	spin_lock(&vm->lock);
	if (vm->obstacles & PINNED_UNMAPPED) {
		start = min(start, vm->doubt_start);
		end = max(end, vm->doubt_end);
	} else {
		vm->losses++;
		WRITE_ONCE(vm->next_step, vm->last_step + 1);
	}
	vm->doubt_start = start;
	vm->doubt_end = end;
	set_obstacles(vm, vm->obstacles | PINNED_UNMAPPED);
	spin_unlock(&vm->lock);
}
