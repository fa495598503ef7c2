// SPDX-License-Identifier: GPL-2.0
/*
 * What becomes of each guest PEBS counter at each VM entry.
 *
 * perf_guest_get_msrs() decides that. A return probe could read its answer, but
 * costs several times as much as a hook on entry, so we work the answer out
 * from the same facts. KVM calls it with IRQs off, on the vCPU's thread, just
 * after it has brought host_cross_mapped_mask up to date.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>

#include "compat/x86_perf.h"
#include "entry.h"
#include "hook.h"
#include "kvm.h"
#include "stats.h"

/* The bits of a fixed counter's control field that enable it in some ring. */
#define FIXED_CTRL_BITS		4
#define FIXED_CTRL_RINGS	0x3

/*
 * Guards @users, and the arming of the hook that follows it. ftrace's locks
 * nest inside. It is never taken under a perf context's mutex.
 */
static DEFINE_MUTEX(users_lock);
static unsigned int users;

/* The guest's counter @idx, or NULL if its own control does not enable it. */
static __always_inline const struct kvm_pmc *
enabled_counter(const struct kvm_pmu *pmu, unsigned long idx)
{
	const struct kvm_pmc *pmc;

	if (likely(idx < ARRAY_SIZE(pmu->gp_counters))) {
		pmc = &pmu->gp_counters[idx];
		return pmc->eventsel & ARCH_PERFMON_EVENTSEL_ENABLE ? pmc : NULL;
	}

	idx -= INTEL_PMC_IDX_FIXED;
	if (idx < ARRAY_SIZE(pmu->fixed_counters) &&
	    (pmu->fixed_ctr_ctrl >> (idx * FIXED_CTRL_BITS) & FIXED_CTRL_RINGS))
		return &pmu->fixed_counters[idx];
	return NULL;
}

static bool any_samples_host(const struct x86_cpu_events *cpuc, u64 counters)
{
	for (; counters; counters &= counters - 1) {
		const struct perf_event *event =
			READ_ONCE(cpuc->events[__ffs64(counters)]);

		/* Some bits of PEBS_ENABLE are options and have no event. */
		if (event && pebs_samples_host(event))
			return true;
	}
	return false;
}

/* @event is running, so it is in the list. */
static u64 allowed_counters(const struct x86_cpu_events *cpuc,
			    const struct perf_event *event)
{
	long i = cpuc->n_events - 1;

	while (i && cpuc->event_list[i] != event)
		i--;
	return cpuc->event_constraint[i]->idxmsk64;
}

/* The physical counter on which @event runs with PEBS, or -1. */
static int pebs_counter(const struct x86_cpu_events *cpuc,
			const struct perf_event *event)
{
	int counter = event ? event->hw.idx : -1;

	if (counter < 0 || cpuc->events[counter] != event ||
	    event->hw.state & PERF_HES_STOPPED || !event->attr.precise_ip)
		return -1;
	return counter;
}

static enum pebs_outcome why_idle(const struct kvm_pmc *pmc)
{
	const struct perf_event *event = pmc->perf_event;

	if (!event || pmc->is_paused || !event->attr.precise_ip)
		return PEBS_LOST_NO_EVENT;
	return PEBS_LOST_UNSCHEDULED;
}

/* Where several causes hold, count the one that has to be removed first. */
static noinline void count_each(const struct kvm_pmu *pmu, u64 wanted)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	u64 running = 0, active = 0, unsupported = 0;
	u64 others = cpuc->pebs_enabled;

	for (; wanted; wanted &= wanted - 1) {
		unsigned long idx = __ffs64(wanted);
		const struct kvm_pmc *pmc = enabled_counter(pmu, idx);
		int counter;

		if (!pmc)
			continue;

		counter = pebs_counter(cpuc, pmc->perf_event);
		if (unlikely(counter < 0)) {
			pebs_stats_count(why_idle(pmc), 1);
			continue;
		}

		running++;
		others &= ~BIT_ULL(counter);
		if (counter == idx)
			active += !(pmu->host_cross_mapped_mask >> idx & 1);
		else if (!(allowed_counters(cpuc, pmc->perf_event) >> idx & 1))
			unsupported++;
	}

	if (any_samples_host(cpuc, others)) {
		pebs_stats_count(PEBS_LOST_HOST_PEBS, running);
		return;
	}
	pebs_stats_count(PEBS_ACTIVE, active);
	pebs_stats_count(PEBS_LOST_UNSUPPORTED, unsupported);
	pebs_stats_count(PEBS_LOST_CROSS_MAPPED, running - active - unsupported);
}

/*
 * The usual case, for a quarter of the work: the guest's general counters are
 * all in place, and no other event on this CPU uses PEBS.
 */
static __always_inline bool count_all_active(const struct kvm_pmu *pmu,
					     u64 wanted)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	u64 active = 0;

	if (cpuc->pebs_enabled != wanted || pmu->host_cross_mapped_mask ||
	    wanted >> ARRAY_SIZE(pmu->gp_counters))
		return false;

	for (; wanted; wanted &= wanted - 1, active++) {
		unsigned long idx = __ffs64(wanted);

		if (cpuc->events[idx] != pmu->gp_counters[idx].perf_event)
			return false;
	}
	pebs_stats_count(PEBS_ACTIVE, active);
	return true;
}

/* Returns whether all are lost for a cause that only a pinned guest can have. */
static noinline bool count_all_refused(const struct kvm_pmu *pmu, u64 wanted)
{
	enum pebs_outcome verdict = pinned_verdict(pmu);

	if (verdict == PEBS_ACTIVE)
		return false;

	for (; wanted; wanted &= wanted - 1)
		pebs_stats_count(verdict, !!enabled_counter(pmu, __ffs64(wanted)));
	return true;
}

static void notrace on_vm_entry(unsigned long ip, unsigned long parent_ip,
				struct ftrace_ops *ops,
				struct ftrace_regs *fregs)
{
	const struct kvm_pmu *pmu = (void *)pmuext_hook_args(fregs)->si;
	u64 wanted = pmu ? pmu->pebs_enable & pmu->global_ctrl : 0;

	if (unlikely(pinned_mode) && within_module_core(parent_ip, THIS_MODULE))
		return;	/* KVM's own call has been counted */

	pebs_stats_begin_stay();
	if (!wanted)
		return;

	if (!(unlikely(pinned_mode) && count_all_refused(pmu, wanted)) &&
	    !count_all_active(pmu, wanted))
		count_each(pmu, wanted);
	pebs_stats_start_clock();
}

static struct pmuext_hook entry_hook = {
	.function = "perf_guest_get_msrs",
	.signature = "pv",
	.ops.func = on_vm_entry,
};

int pebs_entry_get(void)
{
	int err = 0;

	mutex_lock(&users_lock);
	if (!users)
		err = pmuext_hooks_arm(&entry_hook, 1, NULL);
	if (!err && !users++)
		pebs_stats_watch(true);
	mutex_unlock(&users_lock);
	return err;
}

void pebs_entry_put(void)
{
	mutex_lock(&users_lock);
	if (!--users) {
		pebs_stats_watch(false);
		pmuext_hooks_disarm(&entry_hook, 1);
	}
	mutex_unlock(&users_lock);
}

int pebs_entry_start(struct pmuext_feature *feature)
{
	return pmuext_hooks_prepare(feature, &entry_hook, 1);
}

/* Each user holds the module, so the hook is not armed. */
void pebs_entry_stop(void)
{
	pmuext_hooks_release(&entry_hook, 1);
}
