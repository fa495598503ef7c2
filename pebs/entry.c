// SPDX-License-Identifier: GPL-2.0
/*
 * What becomes of each guest PEBS counter at each VM entry.
 *
 * perf_guest_get_msrs() decides that. A return probe could read its answer, but
 * costs several times as much as a hook on entry, so we work the answer out
 * from the same facts. KVM calls it with IRQs off, on the vCPU's thread, just
 * after it has brought host_cross_mapped_mask up to date.
 */
#include <linux/mutex.h>
#include <linux/percpu.h>

#include "compat/x86_perf.h"
#include "entry.h"
#include "hook.h"
#include "kvm.h"

/* The bits of a fixed counter's control field that enable it in some ring. */
#define FIXED_CTRL_BITS		4
#define FIXED_CTRL_RINGS	0x3

static DEFINE_PER_CPU(u64, stats[PEBS_NR_STATS]);

/*
 * Guards @users, and the arming of the hook that follows it. ftrace's locks
 * nest inside. It is never taken under a perf context's mutex.
 */
static DEFINE_MUTEX(users_lock);
static unsigned int users;

/* The guest's counter @idx, or NULL if its own control does not enable it. */
static __always_inline const struct kvm_pmc *
enabled_counter(const struct kvm_pmu *pmu, unsigned int idx)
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

static __always_inline bool host_uses_pebs(const struct x86_cpu_events *cpuc)
{
	u64 counters;

	for (counters = cpuc->pebs_enabled; counters; counters &= counters - 1) {
		const struct perf_event *event =
			READ_ONCE(cpuc->events[__ffs64(counters)]);

		/* Some bits of the register are options and have no event. */
		if (event && !event->attr.exclude_host)
			return true;
	}
	return false;
}

static bool may_use_counter(const struct x86_cpu_events *cpuc,
			    const struct perf_event *event, unsigned int idx)
{
	int i;

	for (i = 0; i < cpuc->n_events; i++)
		if (cpuc->event_list[i] == event)
			return cpuc->event_constraint[i]->idxmsk64 >> idx & 1;
	return false;
}

/* Where several causes hold, name the one that has to be removed first. */
static __always_inline enum pebs_stat
classify(const struct x86_cpu_events *cpuc, const struct kvm_pmu *pmu,
	 const struct kvm_pmc *pmc, bool host_pebs)
{
	const struct perf_event *event = pmc->perf_event;
	int counter;

	if (!event || pmc->is_paused || !event->attr.precise_ip)
		return PEBS_LOST_NO_EVENT;

	counter = event->hw.idx;
	if (counter < 0 || cpuc->events[counter] != event)
		return PEBS_LOST_UNSCHEDULED;
	if (host_pebs)
		return PEBS_LOST_HOST_PEBS;

	if (counter != pmc->idx && !may_use_counter(cpuc, event, pmc->idx))
		return PEBS_LOST_UNSUPPORTED;
	if (counter != pmc->idx || (pmu->host_cross_mapped_mask >> counter & 1))
		return PEBS_LOST_CROSS_MAPPED;
	return PEBS_ACTIVE;
}

static noinline void count_each(const struct kvm_pmu *pmu, u64 wanted)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	bool host_pebs = host_uses_pebs(cpuc);

	for (; wanted; wanted &= wanted - 1) {
		const struct kvm_pmc *pmc = enabled_counter(pmu, __ffs64(wanted));

		if (!pmc)
			continue;
		__this_cpu_inc(stats[PEBS_WANTED]);
		__this_cpu_inc(stats[classify(cpuc, pmu, pmc, host_pebs)]);
	}
}

/*
 * The usual case, for a quarter of the work: the guest's general counters are
 * all in place, and no other event on this CPU uses PEBS.
 */
static __always_inline bool count_all_active(const struct kvm_pmu *pmu,
					     u64 wanted)
{
	const struct x86_cpu_events *cpuc = this_cpu_ptr(x86_perf_cpu_events);
	u64 count = 0;

	if (cpuc->pebs_enabled != wanted || pmu->host_cross_mapped_mask ||
	    wanted >> ARRAY_SIZE(pmu->gp_counters))
		return false;

	for (; wanted; wanted &= wanted - 1, count++) {
		unsigned long idx = __ffs64(wanted);

		if (cpuc->events[idx] != pmu->gp_counters[idx].perf_event)
			return false;
	}
	__this_cpu_add(stats[PEBS_WANTED], count);
	__this_cpu_add(stats[PEBS_ACTIVE], count);
	return true;
}

static void notrace on_vm_entry(unsigned long ip, unsigned long parent_ip,
				struct ftrace_ops *ops,
				struct ftrace_regs *fregs)
{
	const struct kvm_pmu *pmu = (void *)pmuext_hook_args(fregs)->si;
	u64 wanted = pmu ? pmu->pebs_enable & pmu->global_ctrl : 0;

	if (wanted && !count_all_active(pmu, wanted))
		count_each(pmu, wanted);
}

static struct pmuext_hook entry_hook = {
	.function = "perf_guest_get_msrs",
	.signature = "pv",
	.ops.func = on_vm_entry,
};

u64 pebs_entry_read(enum pebs_stat stat)
{
	return __this_cpu_read(stats[stat]);
}

int pebs_entry_get(void)
{
	int err = 0;

	mutex_lock(&users_lock);
	if (!users)
		err = pmuext_hook_arm(&entry_hook);
	if (!err)
		users++;
	mutex_unlock(&users_lock);
	return err;
}

void pebs_entry_put(void)
{
	mutex_lock(&users_lock);
	if (!--users)
		pmuext_hook_disarm(&entry_hook);
	mutex_unlock(&users_lock);
}

int pebs_entry_start(struct pmuext_feature *feature)
{
	return pmuext_hook_prepare(feature, &entry_hook);
}

/* Each user holds the module, so the hook is not armed. */
void pebs_entry_stop(void)
{
	pmuext_hook_release(&entry_hook);
}
