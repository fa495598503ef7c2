/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CPUs on which a loss occurs, for any VM.  Telling them by VM would take a
 * descriptor for each thread on each CPU.
 */
#ifndef TOOLS_GUEST_CPUS_H
#define TOOLS_GUEST_CPUS_H

#include "pmu_event.h"

struct guest_cpus {
	/* Ends with -1, or is NULL if they are unknown.  Valid once stopped. */
	int *numbers;
	int *fds;
};

/* Takes the CPUs that are online now.  @cpus is zeroed, or has been stopped. */
void guest_cpus_start(struct guest_cpus *cpus, const struct perf_event_attr *attr);

/* Keeps those on which the event counted, and frees the descriptors. */
void guest_cpus_stop(struct guest_cpus *cpus);

#endif
