// SPDX-License-Identifier: GPL-2.0
/*
 * Lossless tracing: who may ask for it, and when the traced thread has to wait.
 *
 * The tracer finds the buffer short of room at a PMI or as the thread comes in. Neither
 * may allocate, so it goes on tracing, and an interrupt to itself gives the thread a
 * wait. From then on the thread runs no user code, and tracing stays off: packets of
 * time and of context switches would otherwise use up the room that is left.
 */
#include <linux/cred.h>
#include <linux/irq_work.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "compat/perf_aux.h"
#include "cpus.h"
#include "event.h"
#include "hook.h"
#include "hooks.h"
#include "lossless.h"
#include "rejection.h"
#include "trace.h"
#include "wait.h"

static DEFINE_PER_CPU(struct irq_work, interruption);

static struct perf_event *lossless_event_here(void)
{
	struct perf_event *event = pt_trace_event();

	return event && to_pt_event(event)->terms.lossless ? event : NULL;
}

/* The rule of kill(), again: the thread may have become another user's since the open. */
static bool opener_may_stop_current(const struct pt_terms *terms)
{
	const struct cred *opener = terms->opener;
	const struct cred *own;
	bool may;

	rcu_read_lock();
	own = __task_cred(current);
	may = (terms->realm && current_in_userns(terms->realm)) ||
	      uid_eq(opener->euid, own->uid) || uid_eq(opener->euid, own->suid) ||
	      uid_eq(opener->uid, own->uid) || uid_eq(opener->uid, own->suid);
	rcu_read_unlock();
	return may;
}

/* If the thread gets no wait, the end of the next region brings us here again. */
static void on_interruption(struct irq_work *work)
{
	struct perf_event *event = lossless_event_here();

	if (event && pt_wait_is_due(event) &&
	    opener_may_stop_current(&to_pt_event(event)->terms) && pt_wait_add(event))
		pt_trace_restart();
}

/* Returns whether the thread has its wait already, or never runs user code. */
static bool fall_short(struct perf_event *event)
{
	/* The reader's watermark may lie further on than the trace will now get. */
	pmuext_aux_wake_reader(event);

	if (current->flags & (PF_IO_WORKER | PF_USER_WORKER) ||
	    (!in_nmi() && pt_wait_retarget(event)))
		return true;
	irq_work_queue(this_cpu_ptr(&interruption));
	return false;
}

bool pt_lossless_begin(struct perf_output_handle *handle, unsigned long size, bool snapshot)
{
	long ahead = pt_wait_level(size) - (size - 1 - handle->size);

	/* Its output has been redirected to a buffer that it would have refused. */
	if (snapshot || size < PT_LOSSLESS_MIN_SIZE) {
		perf_aux_output_flag(handle, PERF_AUX_FLAG_PARTIAL);
		return true;
	}

	if (handle->wakeup - handle->head > max(ahead, 1L))
		handle->wakeup = handle->head + max(ahead, 1L);
	return ahead <= 0 && fall_short(handle->event);
}

void pt_lossless_overrun(struct perf_event *event)
{
	fall_short(event);
}

/*
 * Between two threads that have inherited the same events, perf hands them over as they
 * run, and tells no driver. So if there is an event here this early, it is now another
 * thread's. IRQs are off.
 */
static void notrace on_switch(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct perf_event *event = lossless_event_here();

	if (event && (!pt_trace_is_on() || pt_wait_is_due(event)))
		pt_trace_restart();
}

static struct pmuext_hook switch_hook = {
	.function = "__perf_event_task_sched_in",
	.signature = "pp",
	.ops.func = on_switch,
};

/* Guards the hook, and is taken under no perf lock. Its users are the inheritable events. */
static DEFINE_MUTEX(hook_lock);
static atomic_t hook_users;
static bool hook_armed;

static void disarm_if_idle(struct work_struct *work)
{
	mutex_lock(&hook_lock);
	if (hook_armed && !atomic_read(&hook_users)) {
		pmuext_hooks_disarm(&switch_hook, 1);
		hook_armed = false;
	}
	mutex_unlock(&hook_lock);
}

static DECLARE_DELAYED_WORK(disarm_work, disarm_if_idle);

static int follow_switches(void)
{
	int err;

	mutex_lock(&hook_lock);
	err = hook_armed ? 0 : pt_arm(&switch_hook, 1);
	if (!err) {
		hook_armed = true;
		atomic_inc(&hook_users);
	}
	mutex_unlock(&hook_lock);
	return err;
}

static int refuse(int err, const char *why)
{
	return pt_reject(err, "lossless=1: %s; allowed: 0", why);
}

/* A namespace's init takes SIGSTOP only from outside it. */
static bool may_stop(struct task_struct *target)
{
	if (same_thread_group(target, current))
		return true;
	if (target->flags & PF_KTHREAD || task_tgid_vnr(target) == 1)
		return false;
	return !kill_pid(task_pid(target), 0, 0);
}

static struct user_namespace *get_realm(struct task_struct *target)
{
	const struct cred *cred = get_task_cred(target);
	struct user_namespace *realm = NULL;

	if (ns_capable_noaudit(cred->user_ns, CAP_KILL))
		realm = get_user_ns(cred->user_ns);
	put_cred(cred);
	return realm;
}

int pt_lossless_get(struct pt_terms *terms, struct perf_event *event)
{
	int err;

	if (!(event->attach_state & PERF_ATTACH_TASK))
		return refuse(-EINVAL, "only a task can wait, not a CPU or a cgroup");
	if (!event->attr.exclude_kernel)
		return refuse(-EINVAL, "needs exclude_kernel=1, as the kernel cannot wait");
	if (!pt_cpus_cap(PT_CAP_TOPA_MULTIPLE_ENTRIES))
		return refuse(-EOPNOTSUPP, "single-entry ToPA leaves no room for a late PMI");
	if (!pt_wait_is_possible())
		return refuse(-EOPNOTSUPP, "needs a kernel that exports task_work_add, without PREEMPT_RT");
	if (!may_stop(event->hw.target))
		return refuse(-EPERM, "you may not stop this task");

	err = event->attr.inherit ? follow_switches() : 0;
	if (err)
		return err;

	terms->opener = get_current_cred();
	terms->realm = get_realm(event->hw.target);
	return 0;
}

void pt_lossless_put(const struct pt_terms *terms, struct perf_event *event)
{
	put_cred(terms->opener);
	put_user_ns(terms->realm);
	if (event->attr.inherit && atomic_dec_and_test(&hook_users))
		mod_delayed_work(system_long_wq, &disarm_work, HZ);
}

bool pt_lossless_accepts(unsigned long size, bool snapshot)
{
	if (snapshot)
		return !refuse(-EINVAL, "a snapshot has no reader to wait for");
	if (size < PT_LOSSLESS_MIN_SIZE)
		return !refuse(-EINVAL, "needs an AUX buffer of 64 KiB or more");
	return true;
}

int pt_lossless_start(struct pmuext_feature *feature)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(interruption, cpu) = IRQ_WORK_INIT_HARD(on_interruption);
	pt_wait_start();
	return pmuext_hooks_prepare(feature, &switch_hook, 1);
}

/* Each event and each wait holds the module, so there is none. */
void pt_lossless_stop(void)
{
	unsigned int cpu;

	cancel_delayed_work_sync(&disarm_work);
	disarm_if_idle(NULL);
	pmuext_hooks_release(&switch_hook, 1);
	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&interruption, cpu));
	pt_wait_stop();
}
