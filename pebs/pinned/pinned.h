/* SPDX-License-Identifier: GPL-2.0 */
/* Guest PEBS on Skylake servers, as the rest of the feature sees it. */
#ifndef PMUEXT_PINNED_H
#define PMUEXT_PINNED_H

#include <linux/bits.h>

#include "pebs/stats.h"

/* Without hyperthreading there are four more general counters, which have no PEBS. */
#define PINNED_PEBS_COUNTERS	GENMASK_ULL(3, 0)

struct attribute_group;
struct kvm_pmu;
struct kvm_vcpu;
struct pmuext_feature;

/* Whether this CPU's guests get their PEBS from us. The rest is only for then. */
extern bool pinned_mode;
extern const struct attribute_group pinned_group;

/* For a CPU on which the kernel offers guests no PEBS. Sets pinned_mode, and hooks nothing. */
int pinned_choose(struct pmuext_feature *feature);
int pinned_start(struct pmuext_feature *feature);
void pinned_stop(void);

/* The counters on which a guest's event may wait while another has its own. */
u64 pinned_parking(void);

/* These two need IRQs off. */
bool pinned_is_allowed(const struct kvm_vcpu *vcpu);
/* At a VM entry: why none of the vCPU's counters gets PEBS, or PEBS_ACTIVE. */
enum pebs_outcome pinned_verdict(const struct kvm_pmu *pmu);

#endif /* PMUEXT_PINNED_H */
