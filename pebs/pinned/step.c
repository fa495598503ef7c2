// SPDX-License-Identifier: GPL-2.0
/*
 * Borrowing a vCPU's thread, now and then, to bring a VM's obstacles up to date.
 *
 * Only that thread can have KVM map a page. When it has work pending, KVM calls
 * xfer_to_guest_mode_handle_work() with the vCPU loaded and no lock held but its
 * mutex. A step runs in place of one such call. The work is still pending then,
 * so KVM makes another before it enters the guest.
 */
#include <linux/irq_work.h>
#include <linux/module.h>

#include "fill.h"
#include "hook.h"
#include "pebs/dedicate.h"
#include "step.h"

/* At most one in each jiffy, so the guest keeps about half of one vCPU. */
#define STEP_NS		(TICK_NSEC / 2)
#define REST_JIFFIES	(HZ / 10)

static void just_interrupt(struct irq_work *work)
{
}

static DEFINE_PER_CPU(struct irq_work, interruption);

/*
 * A nested guest and SMM have tables of their own. A request for a step that then cannot
 * be taken would keep the vCPU from ever running.
 */
static bool can_step(const struct pinned_vm *vm, const struct kvm_vcpu *vcpu)
{
	const struct kvm_mmu *mmu = vcpu->arch.mmu;

	return module_is_live(THIS_MODULE) &&
	       !(READ_ONCE(vm->obstacles) & PINNED_DENIED) && !READ_ONCE(vm->stepper) &&
	       mmu == &vcpu->arch.root_mmu && !mmu->root_role.smm && !mmu->root_role.guest_mode;
}

void pinned_step_request(const struct pinned_vm *vm, const struct kvm_vcpu *vcpu)
{
	if (!can_step(vm, vcpu))
		return;

	/* KVM has already looked for work, so the interrupt has to bring it back. */
	set_thread_flag(TIF_NOTIFY_RESUME);
	irq_work_queue(this_cpu_ptr(&interruption));
}

/* Returns whether it could. Only a possible munlock() is worth stalling the guest for. */
static bool survey(struct pinned_vm *vm)
{
	struct mm_struct *mm = current->mm;
	struct pinned_survey found;

	if (pinned_held_pages(mm) < vm->held ? mmap_read_lock_killable(mm) : !mmap_read_trylock(mm))
		return false;
	WRITE_ONCE(vm->held, pinned_held_pages(mm));
	found = pinned_survey(vm->kvm);
	mmap_read_unlock(mm);

	vm->generation = found.generation;
	WRITE_ONCE(vm->ram, found.ram);
	WRITE_ONCE(vm->unlocked, found.unlocked);
	pinned_vm_update(vm, PINNED_WAITING | PINNED_SURVEYED, found.obstacles);
	return true;
}

/* Returns whether to go on soon. Memory that is not locked is not faulted in. */
static bool step(struct pinned_vm *vm, struct kvm_vcpu *vcpu)
{
	u64 deadline = ktime_get_ns() + STEP_NS;

	if (READ_ONCE(vm->newly_allowed)) {
		WRITE_ONCE(vm->newly_allowed, false);
		pebs_dedicate_repair();
	}
	if (!survey(vm))
		return true;
	return !(READ_ONCE(vm->obstacles) & PINNED_SURVEYED) && pinned_fill(vm, vcpu, deadline);
}

static void plan_next_step(struct pinned_vm *vm, bool soon)
{
	spin_lock(&vm->lock);
	vm->last_step = jiffies;
	/* A loss may have come since the step's last look. */
	soon |= vm->obstacles == PINNED_UNMAPPED;
	WRITE_ONCE(vm->next_step, vm->last_step + (soon ? 1 : REST_JIFFIES));
	spin_unlock(&vm->lock);
}

/* The VM stays in the table while it has a stepper. */
static int take_step(struct kvm_vcpu *vcpu)
{
	struct pinned_vm *vm;

	rcu_read_lock();
	vm = pinned_vm_find(vcpu->kvm);
	rcu_read_unlock();

	plan_next_step(vm, step(vm, vcpu));
	smp_store_release(&vm->stepper, NULL);	/* pairs with the cmpxchg() that takes it */

	/* Removing the hook waits for a task that is preempted after this. */
	module_put(THIS_MODULE);
	return 0;
}

static void notrace on_work(unsigned long ip, unsigned long parent_ip,
			    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct pt_regs *args = pmuext_hook_args(fregs);
	const struct kvm_vcpu *vcpu = (void *)args->di;
	struct pinned_vm *vm;

	rcu_read_lock();
	vm = pinned_vm_find(vcpu->kvm);
	if (vm && pinned_step_is_due(vm) && can_step(vm, vcpu) && !signal_pending(current) &&
	    !need_resched() && try_module_get(THIS_MODULE)) {
		if (cmpxchg(&vm->stepper, NULL, current))
			module_put(THIS_MODULE);
		else
			args->ip = (unsigned long)take_step;
	}
	rcu_read_unlock();
}

static struct pmuext_hook hook = {
	.function = "xfer_to_guest_mode_handle_work",
	.signature = "p",
	.ops = { .func = on_work, .flags = FTRACE_OPS_FL_IPMODIFY },
};

int pinned_step_start(struct pmuext_feature *feature)
{
	unsigned int cpu;

	/* The loader relocates no pointer in a module's per-CPU data. */
	for_each_possible_cpu(cpu)
		per_cpu(interruption, cpu) = IRQ_WORK_INIT_HARD(just_interrupt);
	return pmuext_hooks_install(feature, &hook, 1);
}

void pinned_step_stop(void)
{
	unsigned int cpu;

	pmuext_hooks_remove(&hook, 1);
	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&interruption, cpu));
}
