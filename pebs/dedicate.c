// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a guest's PEBS event on the counter that the guest chose.
 *
 * perf's x86 scheduler first tries to give every event the counter that it had
 * last, and only if that fails searches with perf_assign_events(). So there are
 * three parts:
 *
 *  - on_assign() steers the search. In a guest's turn it makes the search fail
 *    for a flexible group that needs the guest's counter, so perf rotates it.
 *  - on_pebs_add() makes sure that there is a search when a guest's event comes
 *    in with the wrong counter as its last, unless it would plainly be in vain.
 *  - Nothing is rescheduled when an event leaves or a turn ends. So while either
 *    side goes without, a timer looks whether that should change.
 *
 * All three run with IRQs off and touch only their own CPU. They keep nothing
 * about an event, and leave no pointer to this module in the kernel.
 */
#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "dedicate.h"
#include "hook.h"
#include "kvm.h"
#include "plan.h"
#include "revive.h"
#include "stats.h"
#include "turns.h"

/* How long a guest may go without a counter that has become available. */
#define RETRY_NS	(PEBS_TURN_NS / 2)
#define RETRY_MODE	HRTIMER_MODE_ABS_PINNED_HARD

/**
 * struct dedicate_cpu - one CPU's state
 * @plan: scratch space
 * @narrowed: the plan as constraints, until the search has returned
 * @retry: fires on multiples of RETRY_NS, and so at the end of a turn
 * @host_waits: guests' counters that a flexible group has been left out for
 * @guest_waits: those that a guest has left to flexible events, since the last retry
 * @outranked: a guest's event has been parked for a pinned one, since then
 */
struct dedicate_cpu {
	struct pebs_plan plan;
	const struct x86_constraint *narrowed[PEBS_NR_COUNTERS];
	struct hrtimer retry;
	u64 host_waits;
	u64 guest_waits;
	bool outranked;
};

static DEFINE_PER_CPU(struct dedicate_cpu, dedicate_cpu);
static struct x86_constraint only_counter[PEBS_NR_COUNTERS] __ro_after_init;
static const struct x86_constraint no_counter = { .weight = 1 };
static bool dedicating __read_mostly;

static bool has_guest_pebs(const struct x86_cpu_events *cpuc, unsigned int n)
{
	while (n--)
		if (pebs_kvm_claimant(cpuc->event_list[n]))
			return true;
	return false;
}

static void retry_later(struct dedicate_cpu *cpu)
{
	if (!hrtimer_is_queued(&cpu->retry))
		hrtimer_start(&cpu->retry, roundup(ktime_get_ns() + 1, RETRY_NS), RETRY_MODE);
}

/* Turn the plan into constraints. Return how many general counters it uses. */
static int narrow(struct dedicate_cpu *cpu, unsigned int n)
{
	int general = 0;

	while (n--) {
		int counter = cpu->plan.claims[n].counter;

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

static void search_narrowed(struct dedicate_cpu *cpu, struct pt_regs *args)
{
	args->ARG_CONSTRAINTS = (unsigned long)cpu->narrowed;
	args->ARG_MIN_WEIGHT = 1;
	args->ARG_MAX_WEIGHT = 1;
}

static void defer_host(struct dedicate_cpu *cpu, struct pt_regs *args)
{
	cpu->narrowed[0] = &no_counter;
	args->ARG_COUNT = 1;
	search_narrowed(cpu, args);

	pebs_stats_note(PEBS_HOST_DEFERRED);
	cpu->host_waits |= cpu->plan.contested;
	retry_later(cpu);
}

static noinline void steer(const struct x86_cpu_events *cpuc,
			   struct pt_regs *args)
{
	struct dedicate_cpu *cpu = this_cpu_ptr(&dedicate_cpu);
	struct pebs_plan *plan = &cpu->plan;
	unsigned int n = args->ARG_COUNT;

	lockdep_assert_irqs_disabled();

	if (!pebs_plan_make(plan, cpuc, n))
		return;

	if (plan->contested) {
		if (pebs_newest_must_wait(plan->claims, n, ktime_get_ns())) {
			defer_host(cpu, args);
			return;
		}
		cpu->guest_waits |= plan->contested;
	}

	if (narrow(cpu, n) <= (int)args->ARG_MAX_GENERAL)
		search_narrowed(cpu, args);
	if (READ_ONCE(pebs_stats_watched))
		pebs_plan_note(plan, cpuc);
	if (plan->denied) {
		cpu->outranked |= plan->parks && !plan->claims[n - 1].flexible;
		retry_later(cpu);
	}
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

/* Spare a guest that stays denied a search at each of its context switches. */
static void request_counter(struct perf_event *event, int counter)
{
	struct dedicate_cpu *cpu = this_cpu_ptr(&dedicate_cpu);

	if (event->hw.idx < 0)
		return;

	if (cpu->guest_waits & BIT_ULL(counter)) {
		pebs_stats_note(PEBS_YIELD_SLICE);
	} else if (pebs_plainly_needed(this_cpu_ptr(x86_perf_cpu_events), counter)) {
		pebs_stats_note(PEBS_YIELD_PINNED);
	} else {
		event->hw.idx = -1;	/* it holds none yet, so it can look new */
		return;
	}
	retry_later(cpu);
}

static noinline void prepare_add(struct perf_event *event)
{
	const struct kvm_pmc *pmc = pebs_kvm_claimant(event);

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

/* The last event is of the group that failed, or of the one before it. */
static void notrace on_cancel(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	unsigned int n = cpuc->n_events;

	if (n && cpuc->event_list[n - 1]->group_leader->attr.pinned && READ_ONCE(dedicating))
		pebs_revive_current_later();
}

/* Whether KVM should add this guest event again, which reschedules the host's too. */
static bool needs_repair(struct dedicate_cpu *cpu, const struct pebs_claim *claim,
			 const struct kvm_pmc *pmc, bool guests_turn)
{
	/* An event in its place can still suffer from a stale claim. */
	if (claim->last == claim->wish && !pebs_kvm_is_masked(pmc))
		return !guests_turn && cpu->host_waits & BIT_ULL(claim->wish);
	if (claim->counter == claim->wish || (claim->contested && guests_turn))
		return true;

	pebs_plan_note_denial(&cpu->plan, claim);
	retry_later(cpu);
	return false;
}

/*
 * An event that is parked for flexible ones goes back at perf's next rotation, with
 * or without us. Among pinned ones it would make the kernel's own search fail, once
 * we have gone. A new event comes after those, and fails in their stead.
 */
static void replace_parked(const struct x86_cpu_events *cpuc)
{
	int i;

	for (i = 0; i < cpuc->n_events; i++) {
		const struct perf_event *event = cpuc->event_list[i];
		struct kvm_pmc *pmc = pebs_kvm_counter(event);

		if (pmc && !(cpuc->event_constraint[i]->idxmsk64 >> event->hw.idx & 1))
			pebs_kvm_recreate(pmc);
	}
}

static void repair_this_cpu(void *unused)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	struct dedicate_cpu *cpu = this_cpu_ptr(&dedicate_cpu);
	bool guests_turn = pebs_is_guests_turn(ktime_get_ns());
	unsigned int i, n = cpuc->n_events;
	const struct kvm_vcpu *asked = NULL;
	u64 put_off = 0;

	lockdep_assert_irqs_disabled();

	if (cpu->outranked)
		replace_parked(cpuc);
	cpu->outranked = false;
	cpu->guest_waits = 0;
	if (!READ_ONCE(dedicating) || !has_guest_pebs(cpuc, n) ||
	    !pebs_plan_make(&cpu->plan, cpuc, n)) {
		cpu->host_waits = 0;
		return;
	}

	for (i = 0; i < n; i++) {
		const struct pebs_claim *claim = &cpu->plan.claims[i];
		struct kvm_pmc *pmc = pebs_kvm_counter(cpuc->event_list[i]);

		if (!pebs_claim_has_wish(claim) || !needs_repair(cpu, claim, pmc, guests_turn))
			continue;

		if (pmc->vcpu == asked || !pebs_kvm_is_serving(pmc)) {
			pebs_kvm_reprogram(pmc);
			asked = pmc->vcpu;
		} else {
			put_off |= BIT_ULL(claim->wish);
		}
		/* Even after asking: some KVMs drop a request that comes while they serve one. */
		retry_later(cpu);
	}

	if (!guests_turn)
		cpu->host_waits &= put_off;
	else if (cpu->host_waits)
		retry_later(cpu);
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
	}, {
		.function = "x86_pmu_cancel_txn",
		.signature = "p",
		.ops.func = on_cancel,
	},
};

/* Events that are off the hardware will pass on_pebs_add(). */
void pebs_dedicate_repair(void)
{
	if (!READ_ONCE(dedicating))
		return;

	on_each_cpu(repair_this_cpu, NULL, true);
	pebs_revive_all_later();
}

void pebs_dedicate_set(bool on)
{
	WRITE_ONCE(dedicating, on);
	pebs_dedicate_repair();
}

bool pebs_dedicate_is_on(void)
{
	return READ_ONCE(dedicating);
}

int pebs_dedicate_start(struct pmuext_feature *feature)
{
	unsigned int i;

	pebs_plan_init();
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
	 * search has finished with our constraints. Then nobody starts a timer
	 * or the worker, but for the worker itself, which its cancelling prevents.
	 */
	WRITE_ONCE(dedicating, false);
	synchronize_rcu();

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(dedicate_cpu, cpu).retry);
	pebs_revive_stop();
	pmuext_hooks_remove(hooks, ARRAY_SIZE(hooks));
}
