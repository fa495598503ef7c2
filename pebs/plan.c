// SPDX-License-Identifier: GPL-2.0
/* A placement of this CPU's real events. All of this runs with IRQs off. */
#include "kvm.h"
#include "plan.h"
#include "stats.h"

static_assert(PEBS_NR_COUNTERS == X86_PMC_IDX_MAX);
static_assert(PEBS_FIRST_FIXED == INTEL_PMC_IDX_FIXED);

static u64 parking __read_mostly;

/* Where the kernel offers guests PEBS, every general counter has it. */
void pebs_plan_init(void)
{
	struct x86_pmu_capability pmu;

	x86_perf_capability(&pmu);
	parking = pinned_mode ? pinned_parking() : BIT_ULL(pmu.num_counters_gp) - 1;
}

/*
 * Whether a precise host event runs that leaves the guests no PEBS on any counter.
 * Skylake has some, prec_dist among them, that can use one counter only. If that is
 * a guest's, a flexible one takes turns for it, and so is absent from the guest's.
 */
static bool host_keeps_pebs(const struct pebs_claim *claims, const struct x86_cpu_events *cpuc,
			    unsigned int count)
{
	u64 wished = 0;
	unsigned int i;

	for (i = 0; i < count; i++)
		if (pebs_claim_has_wish(&claims[i]))
			wished |= BIT_ULL(claims[i].wish);

	while (count--) {
		u64 allowed = claims[count].allowed;

		if (pebs_samples_host(cpuc->event_list[count]) &&
		    !(claims[count].flexible && is_power_of_2(allowed) && allowed & wished))
			return true;
	}
	return false;
}

/*
 * Beside a precise host event the guest gets no PEBS on any counter, so nothing
 * is moved for it. We still place the events then, because the search may be one
 * that we caused, and the kernel's can miss a solution.
 */
bool pebs_plan_make(struct pebs_plan *plan, const struct x86_cpu_events *cpuc,
		    unsigned int count)
{
	bool host_pebs = false, denied = false;
	struct pebs_claim *claims = plan->claims;
	u64 contested = 0;
	unsigned int i;

	for (i = 0; i < count; i++) {
		const struct perf_event *event = cpuc->event_list[i];
		const struct kvm_pmc *pmc = pebs_kvm_claimant(event);

		claims[i] = (struct pebs_claim) {
			.allowed = cpuc->event_constraint[i]->idxmsk64,
			.wish = pmc ? pmc->idx : PEBS_NO_COUNTER,
			.last = event->hw.idx,
			.flexible = !event->group_leader->attr.pinned,
		};
		host_pebs |= pebs_samples_host(event);
	}
	if (host_pebs && pinned_mode)
		host_pebs = host_keeps_pebs(claims, cpuc, count);

	plan->parks = !pebs_place(claims, count, !host_pebs);
	if (plan->parks && !pebs_place_parking(claims, count, !host_pebs, parking))
		return false;

	for (i = 0; i < count; i++) {
		if (pebs_claim_is_denied(&claims[i])) {
			denied = true;
			contested |= (u64)claims[i].contested << claims[i].wish;
		}
	}
	plan->count = count;
	plan->host_pebs = host_pebs;
	plan->denied = denied;
	plan->contested = contested;
	return true;
}

/*
 * Whether @counter is in a set that its holder cannot leave, and that has as
 * many events confined to it as it has counters. No placement frees it then.
 * This is far cheaper than a search, but does not find every conflict.
 */
bool pebs_plainly_needed(const struct x86_cpu_events *cpuc, int counter)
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

void pebs_plan_note_denial(const struct pebs_plan *plan, const struct pebs_claim *claim)
{
	if (!plan->host_pebs)
		pebs_stats_note(claim->contested ? PEBS_YIELD_SLICE : PEBS_YIELD_PINNED);
}

/* Whether another event had the guest's counter last, and one of the two is new. */
static void note_moves(const struct pebs_plan *plan, unsigned int guest,
		       unsigned int first_new)
{
	unsigned int i;

	for (i = guest < first_new ? first_new : 0; i < plan->count; i++)
		if (plan->claims[i].wish == PEBS_NO_COUNTER &&
		    plan->claims[i].last == plan->claims[guest].wish)
			pebs_stats_note(PEBS_HOST_MOVED);
}

/* perf searches again for each group that it adds, and the last is the news. */
void pebs_plan_note(const struct pebs_plan *plan, const struct x86_cpu_events *cpuc)
{
	struct perf_event *const *events = cpuc->event_list;
	unsigned int i, first_new = plan->count - 1;

	while (first_new && events[first_new - 1]->group_leader == events[first_new]->group_leader)
		first_new--;

	for (i = 0; i < plan->count; i++) {
		const struct pebs_claim *claim = &plan->claims[i];

		if (claim->wish == PEBS_NO_COUNTER)
			continue;

		if (pebs_claim_is_denied(claim)) {
			pebs_plan_note_denial(plan, claim);
		} else if (!pebs_claim_has_wish(claim)) {
			if (i >= first_new)
				pebs_stats_note(PEBS_CONSTRAINT_EMPTY);
		} else {
			if (i >= first_new)
				pebs_stats_note(PEBS_PLACED);
			note_moves(plan, i, first_new);
		}
	}
}
