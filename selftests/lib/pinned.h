/* SPDX-License-Identifier: GPL-2.0 */
/* PEBS for guests whose memory stays mapped: permissions, and the guard's state. */
#ifndef SELFTESTS_PINNED_H
#define SELFTESTS_PINNED_H

#include <stdbool.h>
#include <sys/types.h>

#include "guest_pebs.h"
#include "module.h"
#include "vm.h"

#define PINNED_SYSFS	PMUEXT_SYSFS "/pebs_guest/pinned"

/* A line of the file "processes".  All is zero for a process that has none. */
struct pinned_state {
	bool allowed;
	unsigned long vms, ram_kb, unlocked_kb, armed, losses;
	char obstacles[64];
};

/* Loads pmuext with pinned_guest_pebs=1, and kvm_intel anew so that it offers PEBS. */
void pinned_load(void);

/* These return 0 or a negative errno. */
int pinned_allow(pid_t pid);
int pinned_deny(pid_t pid);

struct pinned_state pinned_read(pid_t pid);

/*
 * Runs the vCPU on the calling thread, with no loads or stores, until this
 * process has exactly these obstacles.  If the time runs out, says what it has.
 */
bool pinned_run_until(struct vcpu *vcpu, const char *obstacles);

/* Locks the guest's memory and runs it until its PEBS may be on.  The process is allowed. */
void pinned_prepare(struct vm *vm);
/* A new VM of one vCPU that has been through that, and samples so. */
struct vm *pinned_sampling_vm(const struct guest_pebs *pebs);
/* Empties the buffer, runs the work of @records, and returns the good ones that it gave. */
unsigned int pinned_records_of(struct vcpu *vcpu, const struct guest_pebs *pebs,
			       unsigned int records);

#endif
