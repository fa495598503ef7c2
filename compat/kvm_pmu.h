/* SPDX-License-Identifier: GPL-2.0 */
/* KVM's virtual PMU. None of it may be touched before kvm_pmu_attach() succeeds. */
#ifndef PMUEXT_KVM_PMU_H
#define PMUEXT_KVM_PMU_H

#include <linux/kvm_host.h>

struct pmuext_feature;

/* For a feature's start(). */
int kvm_pmu_attach(struct pmuext_feature *feature);

#endif /* PMUEXT_KVM_PMU_H */
