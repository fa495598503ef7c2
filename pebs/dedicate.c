// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a guest's PEBS event on the counter that the guest chose.
 *
 * perf's x86 scheduler first tries to give every event the counter that it had
 * last, and only if that fails searches with perf_assign_events(). So there are
 * three parts:
 *
 *  - on_assign() steers the search.
 *  - on_pebs_add() makes sure that there is a search when a guest's event comes
 *    in with the wrong counter as its last, unless it would plainly be in vain.
 *  - Nothing is rescheduled when an event leaves. So while a guest goes
 *    without, a timer looks whether its counter has become available.
 *
 * All three run with IRQs off and touch only their own CPU. They keep nothing
 * about an event, and leave no pointer to this module in the kernel.
 */
#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "compat/x86_perf.h"
#include "dedicate.h"
#include "hook.h"
#include "kvm.h"
#include "placement.h"

/* How long a guest may go without a counter that has become available. */
#define RETRY_NS	(4 * NSEC_PER_MSEC)
#define RETRY_MODE	HRTIMER_MODE_REL_PINNED_HARD

static_assert(PEBS_NR_COUNTERS == X86_PMC_IDX_MAX);
static_assert(PEBS_FIRST_FIXED == INTEL_PMC_IDX_FIXED);

/* @claims and @narrowed are scratch space, in the order of event_list[]. */
struct dedicate_cpu {
	struct pebs_claim claims[PEBS_NR_COUNTERS];
	const struct x86_constraint *narrowed[PEBS_NR_COUNTERS];
	struct hrtimer retry;
};

static DEFINE_PER_CPU(struct dedicate_cpu, dedicate_cpu);
static struct x86_constraint only_counter[PEBS_NR_COUNTERS] __ro_after_init;
static bool dedicating __read_mostly;

static bool has_guest_pebs(const struct x86_cpu_events *cpuc, unsigned int n)
{
	while (n--)
		if (pebs_kvm_counter(cpuc->event_list[n]))
			return true;
	return false;
}

/*
 * Fill in @claims for the first @n events, and place them. Return false if they
 * do not fit. Beside a precise host event the guest gets no PEBS on any counter,
 * so nothing is moved for it. We still place the events then, because the search
 * may be one that on_pebs_add() caused, and the kernel's can miss a solution.
 */
static bool plan(const struct x86_cpu_events *cpuc, struct pebs_claim *claims,
		 unsigned int n)
{
	bool host_pebs = false;
	unsigned int i;

	for (i = 0; i < n; i++) {
		const struct perf_event *event = cpuc->event_list[i];
		const struct kvm_pmc *pmc = pebs_kvm_counter(event);

		claims[i] = (struct pebs_claim) {
			.allowed = cpuc->event_constraint[i]->idxmsk64,
			.wish = pmc ? pmc->idx : PEBS_NO_COUNTER,
			.last = event->hw.idx,
			.counter = PEBS_NO_COUNTER,
		};
		host_pebs |= pebs_samples_host(event);
	}
	return pebs_place(claims, n, !host_pebs);
}

static void retry_later(struct dedicate_cpu *cpu)
{
	if (!hrtimer_is_queued(&cpu->retry))
		hrtimer_start(&cpu->retry, ns_to_ktime(RETRY_NS), RETRY_MODE);
}

static bool any_wish_denied(const struct pebs_claim *claims, unsigned int n)
{
	while (n--)
		if (pebs_claim_has_wish(&claims[n]) &&
		    claims[n].counter != claims[n].wish)
			return true;
	return false;
}

/* Turn the plan into constraints. Return how many general counters it uses. */
static int narrow(struct dedicate_cpu *cpu, unsigned int n)
{
	int general = 0;

	while (n--) {
		int counter = cpu->claims[n].counter;

		cpu->narrowed[n] = &only_counter[counter];
		general += counter < PEBS_FIRST_FIXED;
	}
	return general;
}

/* The arguments of perf_assign_events(). */
#define ARG_CONSTRAINTS	di
#define ARG_COUNT	si
#define ARG_MIN_WEIGHT	dx
#define ARG_MAX_WEIGHT	cx
#define ARG_MAX_GENERAL	r8

static noinline void steer(const struct x86_cpu_events *cpuc,
			   struct pt_regs *args)
{
	struct dedicate_cpu *cpu = this_cpu_ptr(&dedicate_cpu);
	unsigned int n = args->ARG_COUNT;
	bool planned;

	lockdep_assert_irqs_disabled();

	planned = plan(cpuc, cpu->claims, n);
	if (planned && narrow(cpu, n) <= (int)args->ARG_MAX_GENERAL) {
		args->ARG_CONSTRAINTS = (unsigned long)cpu->narrowed;
		args->ARG_MIN_WEIGHT = 1;
		args->ARG_MAX_WEIGHT = 1;
	}
	if (any_wish_denied(cpu->claims, n))
		retry_later(cpu);
}

/*
 * Uncore PMUs and the validation of a new group search too, the latter with
 * preemption on. Neither passes the constraints of any CPU's real events.
 */
static void notrace on_assign(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct x86_cpu_events *cpuc = raw_cpu_ptr(x86_perf_cpu_events);
	struct pt_regs *args = pmuext_hook_args(fregs);

	if (args->ARG_CONSTRAINTS == (unsigned long)cpuc->event_constraint &&
	    READ_ONCE(dedicating) && has_guest_pebs(cpuc, args->ARG_COUNT))
		steer(cpuc, args);
}

/*
 * KVM turns PEBS off on every counter that one of the vCPU's other events names
 * in hw.idx, even an event that has long been off the hardware.
 */
static void drop_stale_claims(const struct perf_event *event, int counter)
{
	struct perf_event *other;

	lockdep_assert_held(&event->ctx->lock);

	list_for_each_entry(other, &event->ctx->event_list, event_entry)
		if (other->hw.idx == counter &&
		    other->state != PERF_EVENT_STATE_ACTIVE &&
		    other->overflow_handler == event->overflow_handler)
			other->hw.idx = -1;
}

/*
 * Whether @counter is in a set that its holder cannot leave, and that has as
 * many events confined to it as it has counters. No placement frees it then.
 * This is far cheaper than a search, but does not find every conflict.
 */
static bool plainly_needed(const struct x86_cpu_events *cpuc, int counter)
{
	unsigned int i, confined = 0, n = cpuc->n_events;
	u64 set = 0;

	/* The events of the group that is being added have no constraint yet. */
	while (n && !cpuc->event_constraint[n - 1])
		n--;

	for (i = 0; i < n && !set; i++)
		if (cpuc->event_list[i]->hw.idx == counter)
			set = cpuc->event_constraint[i]->idxmsk64;
	if (!(set & BIT_ULL(counter)))
		return false;

	for (i = 0; i < n; i++)
		confined += !(cpuc->event_constraint[i]->idxmsk64 & ~set);
	return confined >= hweight64(set);
}

/* Spare a guest that stays denied a search at each of its context switches. */
static void request_counter(struct perf_event *event, int counter)
{
	if (plainly_needed(this_cpu_ptr(x86_perf_cpu_events), counter))
		retry_later(this_cpu_ptr(&dedicate_cpu));
	else
		event->hw.idx = -1;	/* it holds none yet, so it can look new */
}

static noinline void prepare_add(struct perf_event *event)
{
	const struct kvm_pmc *pmc = pebs_kvm_counter(event);

	if (!pmc || !READ_ONCE(dedicating))
		return;

	if (event->hw.idx != pmc->idx)
		request_counter(event, pmc->idx);
	drop_stale_claims(event, pmc->idx);
}

/*
 * The kernel calls intel_pmu_pebs_add() after it has collected an event and
 * before it schedules the group. It does so only for precise events, so unlike
 * a hook on x86_pmu_add(), this one costs counting events nothing.
 */
static void notrace on_pebs_add(unsigned long ip, unsigned long parent_ip,
				struct ftrace_ops *ops,
				struct ftrace_regs *fregs)
{
	struct perf_event *event = (void *)pmuext_hook_args(fregs)->di;

	if (event->overflow_handler_context)
		prepare_add(event);
}

/* Have KVM add again each misplaced event that would now get its counter. */
static void repair_this_cpu(void *unused)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	struct dedicate_cpu *cpu = this_cpu_ptr(&dedicate_cpu);
	unsigned int i, n = cpuc->n_events;
	bool planned;

	lockdep_assert_irqs_disabled();

	if (!READ_ONCE(dedicating) || !has_guest_pebs(cpuc, n))
		return;

	planned = plan(cpuc, cpu->claims, n);
	for (i = 0; i < n; i++) {
		const struct pebs_claim *claim = &cpu->claims[i];
		struct kvm_pmc *pmc;

		if (!pebs_claim_has_wish(claim))
			continue;

		/* An event in its place can still suffer from a stale claim. */
		pmc = pebs_kvm_counter(cpuc->event_list[i]);
		if (claim->last == claim->wish && !pebs_kvm_is_masked(pmc))
			continue;
		if (planned && claim->counter == claim->wish)
			pebs_kvm_reprogram(pmc);
		else
			retry_later(cpu);
	}
}

/* When a CPU goes offline its timer fires on another, which does no harm. */
static enum hrtimer_restart on_retry(struct hrtimer *timer)
{
	repair_this_cpu(NULL);
	return HRTIMER_NORESTART;
}

static struct pmuext_hook hooks[] = {
	{
		.function = "perf_assign_events",
		.signature = "piiiip",
		.ops.func = on_assign,
	}, {
		.function = "intel_pmu_pebs_add",
		.signature = "p",
		.ops.func = on_pebs_add,
	},
};

void pebs_dedicate_set(bool on)
{
	WRITE_ONCE(dedicating, on);

	/* Events that are off the hardware will pass on_pebs_add(). */
	if (on)
		on_each_cpu(repair_this_cpu, NULL, true);
}

bool pebs_dedicate_is_on(void)
{
	return READ_ONCE(dedicating);
}

int pebs_dedicate_start(struct pmuext_feature *feature)
{
	unsigned int i;

	for (i = 0; i < PEBS_NR_COUNTERS; i++) {
		only_counter[i].idxmsk64 = BIT_ULL(i);
		only_counter[i].weight = 1;
	}
	for_each_possible_cpu(i)
		hrtimer_setup(&per_cpu(dedicate_cpu, i).retry, on_retry,
			      CLOCK_MONOTONIC, RETRY_MODE);

	return pmuext_hooks_install(feature, hooks, ARRAY_SIZE(hooks));
}

void pebs_dedicate_stop(void)
{
	unsigned int cpu;

	/*
	 * Wait out everyone who saw the flag set: they have IRQs off until the
	 * search has finished with our constraints. Then nobody starts a timer.
	 */
	WRITE_ONCE(dedicating, false);
	synchronize_rcu();

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(dedicate_cpu, cpu).retry);
	pmuext_hooks_remove(hooks, ARRAY_SIZE(hooks));
}
