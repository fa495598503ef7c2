/* SPDX-License-Identifier: GPL-2.0 */
/* Borrowing a vCPU's thread, now and then, to bring a VM's obstacles up to date. */
#ifndef PMUEXT_PINNED_STEP_H
#define PMUEXT_PINNED_STEP_H

#include "survey.h"
#include "vm.h"

struct pmuext_feature;

int pinned_step_start(struct pmuext_feature *feature);
void pinned_step_stop(void);

/* On the thread of one of its vCPUs. */
static __always_inline bool pinned_step_is_due(const struct pinned_vm *vm)
{
	unsigned long next_step = READ_ONCE(vm->next_step);

	return time_after_eq(jiffies, next_step) ||
	       (pinned_held_pages(current->mm) < READ_ONCE(vm->held) && !READ_ONCE(vm->obstacles));
}

/* At a VM entry: have this vCPU take the step before its guest runs. */
void pinned_step_request(const struct pinned_vm *vm, const struct kvm_vcpu *vcpu);

#endif /* PMUEXT_PINNED_STEP_H */
