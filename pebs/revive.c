// SPDX-License-Identifier: GPL-2.0
/*
 * Bringing a guest's PEBS event back from perf's error state.
 *
 * perf gives up on a pinned event that finds no counter, and KVM does not notice.
 * Such an event passes no hook again, and its thread may move to any CPU. So a
 * worker has KVM try once more; if that fails too, we are back here.
 *
 * Only thread IDs are kept. One that is stale or reused costs a needless look.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "kvm.h"
#include "perf_context.h"
#include "revive.h"

#define RETRY_MS	20
#define MAX_SUSPECTS	128

/* With more than fit, every thread is looked at. */
struct suspects {
	pid_t threads[MAX_SUSPECTS];
	unsigned int count;
	bool everyone;
};

/* Innermost: it is taken under a runqueue's lock and a perf context's. */
static DEFINE_RAW_SPINLOCK(suspects_lock);
static struct suspects suspects;

static void suspect(struct task_struct *thread);

/* A vCPU that has halted or been paused is not, and so does not keep us polling. */
static bool is_busy(const struct task_struct *thread)
{
	return task_is_running(thread) || READ_ONCE(thread->__state) & TASK_UNINTERRUPTIBLE;
}

/* The context's lock keeps each event in it, and so keeps its vCPU. */
static void revive(struct task_struct *thread)
{
	struct perf_event_context *ctx = thread ? pmuext_counter_context(thread) : NULL;
	const struct kvm_vcpu *asked = NULL;
	struct perf_event *event;

	if (!ctx)
		return;

	raw_spin_lock_irq(&ctx->lock);
	list_for_each_entry(event, &ctx->event_list, event_entry) {
		struct kvm_pmc *pmc = pebs_kvm_counter(event);

		if (!pmc || event->state != PERF_EVENT_STATE_ERROR)
			continue;

		if (pmc->vcpu == asked || !pebs_kvm_is_serving(pmc) || !is_busy(thread)) {
			pebs_kvm_recreate(pmc);
			asked = pmc->vcpu;
		} else {
			suspect(thread);
		}
	}
	raw_spin_unlock_irq(&ctx->lock);

	/* A halted vCPU is left to find the request when it wakes. */
	if (asked)
		kick_process(thread);
}

static void revive_suspects(struct work_struct *work)
{
	struct task_struct *process, *thread;
	struct suspects taken;

	raw_spin_lock_irq(&suspects_lock);
	taken = suspects;
	suspects.count = 0;
	suspects.everyone = false;
	raw_spin_unlock_irq(&suspects_lock);

	rcu_read_lock();
	if (taken.everyone) {
		for_each_process_thread(process, thread)
			revive(thread);
	} else {
		while (taken.count--)
			revive(pid_task(find_pid_ns(taken.threads[taken.count], &init_pid_ns),
					PIDTYPE_PID));
	}
	rcu_read_unlock();
}

static DECLARE_DELAYED_WORK(retry, revive_suspects);

static void add_suspect(pid_t thread)
{
	unsigned int i;

	for (i = 0; i < suspects.count; i++) {
		if (suspects.threads[i] == thread)
			return;
	}
	if (suspects.count < MAX_SUSPECTS)
		suspects.threads[suspects.count++] = thread;
	else
		suspects.everyone = true;
}

/* With a delay this wakes nobody, as it must not under a runqueue's lock. */
static void suspect(struct task_struct *thread)
{
	unsigned long irqs;

	raw_spin_lock_irqsave(&suspects_lock, irqs);
	if (thread)
		add_suspect(task_pid_nr(thread));
	else
		suspects.everyone = true;
	raw_spin_unlock_irqrestore(&suspects_lock, irqs);

	queue_delayed_work(system_dfl_wq, &retry, msecs_to_jiffies(RETRY_MS));
}

static bool has_guest_pebs(struct task_struct *thread)
{
	struct perf_event_context *ctx = pmuext_counter_context(thread);
	struct perf_event *event;

	if (!ctx)
		return false;

	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (pebs_kvm_counter(event))
			return true;
	}
	return false;
}

void pebs_revive_current_later(void)
{
	rcu_read_lock();
	if (has_guest_pebs(current))
		suspect(current);
	rcu_read_unlock();
}

void pebs_revive_all_later(void)
{
	suspect(NULL);
}

void pebs_revive_stop(void)
{
	cancel_delayed_work_sync(&retry);
}
