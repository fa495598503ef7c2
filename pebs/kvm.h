/* SPDX-License-Identifier: GPL-2.0 */
/* KVM's side of a guest counter, without linking against kvm.ko. */
#ifndef PMUEXT_PEBS_KVM_H
#define PMUEXT_PEBS_KVM_H

#include <linux/kvm_host.h>
#include <linux/perf_event.h>

#include "pinned/pinned.h"

struct pmuext_feature;

int pebs_kvm_start(struct pmuext_feature *feature);
void pebs_kvm_stop(void);

bool pebs_kvm_owns(const struct perf_event *event);
bool pebs_kvm_is_serving(const struct kvm_pmc *pmc);
void pebs_kvm_reprogram(struct kvm_pmc *pmc);
void pebs_kvm_recreate(struct kvm_pmc *pmc);

/*
 * The guest counter behind @event if it is one of KVM's PEBS events, else NULL.
 * The counter outlives the event. IRQs off.
 */
static inline struct kvm_pmc *pebs_kvm_counter(const struct perf_event *event)
{
	/* Only the kernel's own events have a context. */
	if (!event->overflow_handler_context || !event->attr.precise_ip ||
	    !event->attr.exclude_host || !pebs_kvm_owns(event))
		return NULL;
	return event->overflow_handler_context;
}

/* Likewise, but only for a guest that may have PEBS, and so may have others moved. */
static inline struct kvm_pmc *pebs_kvm_claimant(const struct perf_event *event)
{
	struct kvm_pmc *pmc = pebs_kvm_counter(event);

	return pmc && (!pinned_mode || pinned_is_allowed(pmc->vcpu)) ? pmc : NULL;
}

static __always_inline const struct kvm_vcpu *pebs_kvm_vcpu(const struct kvm_pmu *pmu)
{
	return (const void *)pmu - offsetof(struct kvm_vcpu, arch.pmu);
}

/* Did KVM find a conflict over this counter at the last VM entry? */
static inline bool pebs_kvm_is_masked(const struct kvm_pmc *pmc)
{
	return pmc->vcpu->arch.pmu.host_cross_mapped_mask & BIT_ULL(pmc->idx);
}

/* While such an event runs, the kernel gives no guest on that CPU any PEBS. */
static inline bool pebs_samples_host(const struct perf_event *event)
{
	return event->attr.precise_ip && !event->attr.exclude_host;
}

#endif /* PMUEXT_PEBS_KVM_H */
