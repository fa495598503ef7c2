/* SPDX-License-Identifier: GPL-2.0 */
/* Mapping all of a guest's RAM, and proving that it is. */
#ifndef PMUEXT_PINNED_FILL_H
#define PMUEXT_PINNED_FILL_H

#include "vm.h"

/*
 * Works on the pages in doubt until @deadline, by ktime_get_ns(), and clears
 * PINNED_UNMAPPED if none is left. Returns whether to go on soon. For the VM's
 * stepper, inside KVM_RUN and after a survey. Sleeps.
 */
bool pinned_fill(struct pinned_vm *vm, struct kvm_vcpu *vcpu, u64 deadline);

#endif /* PMUEXT_PINNED_FILL_H */
