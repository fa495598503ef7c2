// SPDX-License-Identifier: GPL-2.0
/*
 * perf's contexts, for a task and for a CPU.
 *
 * On older kernels a task has one context for all software PMUs. It points at
 * the PMU of the event that caused it, even one that then failed to open, until
 * the task is next scheduled in. It holds no reference to that PMU's module.
 */
#include <linux/sched/signal.h>

#include "compat.h"
#include "perf_context.h"

#ifdef HAVE_CONTEXT_PMU

/*
 * Have one of the kernel's own events cause the context, which outlives it. The
 * caller's right to watch the task is checked later, so a refused open can leave
 * an empty context behind.
 */
int pmuext_prepare_context(struct perf_event *event)
{
	struct task_struct *task = event->hw.target;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *dummy;

	if (!task || event->parent ||
	    READ_ONCE(task->perf_event_ctxp[perf_sw_context]))
		return 0;

	dummy = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);
	if (IS_ERR(dummy))
		return PTR_ERR(dummy);
	return perf_event_release_kernel(dummy);
}

/* As the kernel does when it schedules the task in. */
static void redirect_context(struct task_struct *task, struct pmu *from)
{
	struct perf_event_context *ctx =
		READ_ONCE(task->perf_event_ctxp[perf_sw_context]);

	if (!ctx || READ_ONCE(ctx->pmu) != from)
		return;

	raw_spin_lock_irq(&ctx->lock);
	WRITE_ONCE(ctx->pmu, this_cpu_ptr(from->pmu_cpu_context)->ctx.pmu);
	raw_spin_unlock_irq(&ctx->lock);
}

/* A set-user-ID exec drops a prepared context, so one may still be ours. */
static void leave_contexts(struct pmu *pmu)
{
	struct task_struct *process, *thread;

	if (pmu->task_ctx_nr == perf_invalid_context)
		return;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		redirect_context(thread, pmu);
	rcu_read_unlock();

	/* A context is freed by an RCU callback, which reads its PMU. */
	rcu_barrier();
}

bool pmuext_pmu_has_events(const struct pmu *pmu, unsigned int cpu)
{
	return READ_ONCE(per_cpu_ptr(pmu->pmu_cpu_context, cpu)->ctx.nr_events);
}

/* The PMUs of one kind of task context share theirs with the kernel's. */
static struct hrtimer *own_rotation_timer(const struct pmu *pmu, unsigned int cpu)
{
	if (pmu->task_ctx_nr != perf_invalid_context)
		return NULL;
	return &per_cpu_ptr(pmu->pmu_cpu_context, cpu)->hrtimer;
}

struct perf_event_context *pmuext_counter_context(struct task_struct *task)
{
	return READ_ONCE(task->perf_event_ctxp[perf_hw_context]);
}

#else

struct perf_event_context *pmuext_counter_context(struct task_struct *task)
{
	return READ_ONCE(task->perf_event_ctxp);
}

int pmuext_prepare_context(struct perf_event *event)
{
	return 0;
}

static void leave_contexts(struct pmu *pmu)
{
}

static struct perf_cpu_pmu_context *context_on(const struct pmu *pmu, unsigned int cpu)
{
	void *slot = per_cpu_ptr((__force void __percpu *)pmu->cpu_pmu_context, cpu);

#ifdef HAVE_INDIRECT_PMU_CONTEXT
	return *(struct perf_cpu_pmu_context **)slot;
#else
	return slot;
#endif
}

bool pmuext_pmu_has_events(const struct pmu *pmu, unsigned int cpu)
{
	return READ_ONCE(context_on(pmu, cpu)->epc.nr_events);
}

static struct hrtimer *own_rotation_timer(const struct pmu *pmu, unsigned int cpu)
{
	return &context_on(pmu, cpu)->hrtimer;
}

#endif /* HAVE_CONTEXT_PMU */

/* perf starts that timer for an event that does not fit, and would free it still running. */
void pmuext_unregister_pmu(struct pmu *pmu)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct hrtimer *timer = own_rotation_timer(pmu, cpu);

		if (timer)
			hrtimer_cancel(timer);
	}
	leave_contexts(pmu);
	perf_pmu_unregister(pmu);
}
