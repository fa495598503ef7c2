// SPDX-License-Identifier: GPL-2.0
/*
 * A traced thread's wait for room in its buffer, as task work on its way to user space.
 *
 * A reader makes room by a mere store, so somebody has to look. A timer does, and wakes
 * the thread only when the wait is over: each wake-up would add records of a context
 * switch to a ring that is not being read either.
 */
#include <linux/freezer.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "compat/compat.h"
#include "compat/exports.h"
#include "compat/perf_aux.h"
#include "event.h"
#include "trace.h"
#include "wait.h"

#define FIRST_LOOK_NS	(50 * NSEC_PER_USEC)
#define LAST_LOOK_NS	(10 * NSEC_PER_MSEC)

/**
 * struct pt_wait - one thread has at most one, which holds the module
 * @by_thread: in the table
 * @by_event: in the list of @event, if there is one
 * @thread: who waits
 * @event: for whose buffer, or NULL once that is destroyed
 * @work: runs the wait, and frees it
 * @timer: looks whether it is over
 * @interval_ns: between looks
 */
struct pt_wait {
	struct hlist_node by_thread;
	struct hlist_node by_event;
	struct task_struct *thread;
	struct perf_event *event;
	struct callback_head work;
	struct hrtimer timer;
	u64 interval_ns;
};

/* Guards both kinds of list, and each wait's event. It nests in a runqueue's lock. */
static DEFINE_RAW_SPINLOCK(lock);
static DEFINE_HASHTABLE(waits, 8);
static bool ever_waited;

static int (*add_task_work)(struct task_struct *task, struct callback_head *work,
			    enum task_work_notify_mode mode);

bool pt_wait_is_due(struct perf_event *event)
{
	unsigned long size, unread = pmuext_aux_unread(event, &size);

	return size && unread >= pt_wait_level(size) &&
	       READ_ONCE(event->state) > PERF_EVENT_STATE_OFF;
}

/* Whether delivering it would stop or end the thread, rather than run its code. */
static bool signal_halts(struct task_struct *thread, int number)
{
	/* Only the thread itself could replace this. */
	const struct sighand_struct *handlers = rcu_dereference_raw(thread->sighand);

	return thread->ptrace ||
	       (handlers->action[number - 1].sa.sa_handler == SIG_DFL &&
		!sig_kernel_ignore(number));
}

/*
 * The thread gives up its wait to be killed, stopped or frozen. It gets a new one when it
 * next comes in. A signal's handler has to wait, like all its code.
 */
static bool is_wanted_elsewhere(struct task_struct *thread)
{
	sigset_t pending;
	int number;

	if (thread->flags & PF_EXITING || fatal_signal_pending(thread) || freezing(thread) ||
	    READ_ONCE(thread->jobctl) & (JOBCTL_PENDING_MASK | JOBCTL_TRAP_FREEZE))
		return true;
	if (!task_sigpending(thread))
		return false;

	sigorsets(&pending, &thread->pending.signal, &thread->signal->shared_pending.signal);
	sigandnsets(&pending, &pending, &thread->blocked);
	for (number = 1; number <= _NSIG; number++) {
		if (sigismember(&pending, number) && signal_halts(thread, number))
			return true;
	}
	return false;
}

static bool lacks_room(const struct pt_wait *wait)
{
	lockdep_assert_held(&lock);
	return wait->event && pt_wait_is_due(wait->event);
}

static enum hrtimer_restart look(struct hrtimer *timer)
{
	struct pt_wait *wait = container_of(timer, struct pt_wait, timer);
	bool goes_on;

	raw_spin_lock(&lock);
	goes_on = lacks_room(wait);
	raw_spin_unlock(&lock);

	if (!goes_on || is_wanted_elsewhere(wait->thread)) {
		wake_up_process(wait->thread);
		return HRTIMER_NORESTART;
	}

	wait->interval_ns = min_t(u64, wait->interval_ns * 5 / 4, LAST_LOOK_NS);
	hrtimer_forward_now(timer, wait->interval_ns);
	return HRTIMER_RESTART;
}

/* If the wait is over, tracing is on again before anything else can happen here. */
static bool try_to_end(struct pt_wait *wait)
{
	bool lacks, ends;

	raw_spin_lock_irq(&lock);
	lacks = lacks_room(wait);
	ends = !lacks || is_wanted_elsewhere(current);
	if (ends) {
		hash_del(&wait->by_thread);
		hlist_del_init(&wait->by_event);
	}
	raw_spin_unlock(&lock);

	/* A restart without room would ask for a new wait, ahead of the signal. */
	if (ends && lacks)
		pt_trace_resume();
	else if (ends)
		pt_trace_restart();
	local_irq_enable();
	return ends;
}

static void run_wait(struct callback_head *work)
{
	struct pt_wait *wait = container_of(work, struct pt_wait, work);

	while (!try_to_end(wait)) {
		set_current_state(TASK_KILLABLE | TASK_NOLOAD);
		hrtimer_start(&wait->timer, wait->interval_ns, HRTIMER_MODE_REL_HARD);
		schedule();
		hrtimer_cancel(&wait->timer);
	}
	kfree(wait);

	/* pt_wait_stop() waits for a thread that is preempted after this. */
	module_put(THIS_MODULE);
}

static void set_event(struct pt_wait *wait, struct perf_event *event)
{
	lockdep_assert_held(&lock);

	hlist_del_init(&wait->by_event);
	wait->event = event;
	if (event)
		hlist_add_head(&wait->by_event, &to_pt_event(event)->waits);
}

bool pt_wait_retarget(struct perf_event *event)
{
	struct pt_wait *wait;

	raw_spin_lock(&lock);
	hash_for_each_possible(waits, wait, by_thread, (unsigned long)current) {
		if (wait->thread == current) {
			set_event(wait, event);
			break;
		}
	}
	raw_spin_unlock(&lock);
	return wait;
}

bool pt_wait_add(struct perf_event *event)
{
	struct pt_wait *wait;

	if (pt_wait_retarget(event))
		return true;

	wait = kzalloc(sizeof(*wait), GFP_ATOMIC | __GFP_NOWARN);
	if (!wait)
		return false;

	wait->thread = current;
	wait->interval_ns = FIRST_LOOK_NS;
	hrtimer_setup(&wait->timer, look, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	init_task_work(&wait->work, run_wait);
	if (add_task_work(current, &wait->work, TWA_RESUME)) {
		kfree(wait);
		return false;
	}

	/* The event holds the module too, and the work cannot run until we return. */
	__module_get(THIS_MODULE);
	raw_spin_lock(&lock);
	hash_add(waits, &wait->by_thread, (unsigned long)current);
	set_event(wait, event);
	ever_waited = true;
	raw_spin_unlock(&lock);
	return true;
}

void pt_wait_forget(struct perf_event *event)
{
	struct hlist_node *next;
	struct pt_wait *wait;
	unsigned long irqs;

	raw_spin_lock_irqsave(&lock, irqs);
	hlist_for_each_entry_safe(wait, next, &to_pt_event(event)->waits, by_event)
		set_event(wait, NULL);
	raw_spin_unlock_irqrestore(&lock, irqs);
}

bool pt_wait_is_possible(void)
{
	return add_task_work && !IS_ENABLED(CONFIG_PREEMPT_RT);
}

void pt_wait_start(void)
{
	add_task_work = pmuext_find_task_work_add();
}

void pt_wait_stop(void)
{
	if (ever_waited)
		synchronize_rcu_tasks();
}
