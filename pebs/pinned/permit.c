// SPDX-License-Identifier: GPL-2.0
/*
 * The processes whose guests root has allowed PEBS.
 *
 * KVM is hooked only while there is one, or a vCPU that is still armed. A worker
 * looks each second whether that is over.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "hooks.h"
#include "permit.h"
#include "vm.h"

DEFINE_READ_MOSTLY_HASHTABLE(pinned_permits, PINNED_PERMIT_HASH_BITS);

/* Guards changes to the permits, and the two below. */
static DEFINE_MUTEX(lock);
static unsigned int nr_permits;
static bool hooked;

static void sweep(struct work_struct *work);
static DECLARE_DELAYED_WORK(sweeper, sweep);

/* A leader that has exited stays while it has other threads. */
bool pinned_process_lives(struct pid *process)
{
	struct task_struct *leader = pid_task(process, PIDTYPE_TGID);

	return leader && atomic_read(&leader->signal->live);
}

static void update_vms(const struct pid *process, unsigned int set)
{
	struct pinned_vm *vm;
	unsigned int bucket;

	rcu_read_lock();
	pinned_for_each_vm(vm, bucket) {
		if (vm->owner != process)
			continue;
		pinned_vm_update(vm, PINNED_DENIED, set);
		WRITE_ONCE(vm->newly_allowed, !set);
	}
	rcu_read_unlock();
}

/* A VM entry that saw the permit has added its VM after the grace period. */
static void revoke(struct pinned_permit *permit)
{
	lockdep_assert_held(&lock);

	hash_del_rcu(&permit->node);
	nr_permits--;
	synchronize_rcu();

	update_vms(permit->process, PINNED_DENIED | PINNED_WAITING);
	put_pid(permit->process);
	kfree(permit);
}

static void revoke_each(bool even_living)
{
	struct pinned_permit *permit;
	struct hlist_node *next;
	unsigned int bucket;
	bool lives;

	hash_for_each_safe(pinned_permits, bucket, next, permit, node) {
		rcu_read_lock();
		lives = pinned_process_lives(permit->process);
		rcu_read_unlock();
		if (!lives || even_living)
			revoke(permit);
	}
}

static void unhook_if_idle(void)
{
	if (pinned_vms_prune() || nr_permits) {
		queue_delayed_work(system_dfl_wq, &sweeper, round_jiffies_relative(HZ));
	} else if (hooked) {
		pinned_hooks_remove();
		hooked = false;
	}
}

static void sweep(struct work_struct *work)
{
	mutex_lock(&lock);
	revoke_each(false);
	unhook_if_idle();
	mutex_unlock(&lock);
}

static int grant(struct pid *process)
{
	struct pinned_permit *permit;
	int err;

	revoke_each(false);
	if (nr_permits == PINNED_MAX_PERMITS)
		return -ENOSPC;

	permit = kmalloc(sizeof(*permit), GFP_KERNEL);
	if (!permit)
		return -ENOMEM;

	err = hooked ? 0 : pinned_hooks_install();
	if (err) {
		kfree(permit);
		return err;
	}
	hooked = true;

	permit->process = get_pid(process);
	hash_add_rcu(pinned_permits, &permit->node, (unsigned long)process);
	nr_permits++;
	update_vms(process, 0);

	/* A vCPU that never leaves its guest would not find out. */
	kick_all_cpus_sync();
	return 0;
}

int pinned_allow(struct pid *process)
{
	int err;

	mutex_lock(&lock);
	err = pinned_is_permitted(process) ? 0 : grant(process);
	unhook_if_idle();
	mutex_unlock(&lock);
	return err;
}

void pinned_deny(struct pid *process)
{
	struct pinned_permit *permit;

	mutex_lock(&lock);
	permit = pinned_is_permitted(process);
	if (permit)
		revoke(permit);
	unhook_if_idle();
	mutex_unlock(&lock);
}

/* At unload, so no vCPU is armed or taking a step, and none can begin. */
void pinned_deny_all(void)
{
	cancel_delayed_work_sync(&sweeper);

	mutex_lock(&lock);
	revoke_each(true);
	WARN_ON_ONCE(pinned_vms_prune());
	if (hooked)
		pinned_hooks_remove();
	mutex_unlock(&lock);

	rcu_barrier();
}
