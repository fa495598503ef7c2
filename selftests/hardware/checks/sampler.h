/* SPDX-License-Identifier: GPL-2.0 */
/* A small guest of our own that samples with PEBS, and whether the host let it. */
#ifndef HARDWARE_SAMPLER_H
#define HARDWARE_SAMPLER_H

#include "attempt.h"
#include "guest_pebs.h"

struct sampler {
	struct vcpu *vcpu;
	struct guest_pebs pebs;
	int counter;
	long switches;
	uint64_t wanted, active;
};

/* Whether this is a Skylake whose guests the module gives PEBS. */
bool sampler_is_pinned(void);
/* Call first.  Skips the check unless a guest may sample here. */
void sampler_require(void);
/* The general counters on which it may. */
int sampler_counters(void);
/* An event of the pebs_guest PMU, for this thread. */
int sampler_open_event(const char *alias);

/* Takes @counter and @pebs from @sampler.  The slots of other counters get another period. */
void sampler_create(struct sampler *sampler, unsigned int period);
void sampler_start(struct sampler *sampler);
/* The workload has one load and one branch in each round. */
void sampler_run(struct sampler *sampler, uint64_t rounds);
/*
 * Destroys the guest.  The outcome is BROKEN if a record is not the workload's, and
 * HELD if the guest had its counter, and this thread its CPU, all the time.
 */
enum outcome sampler_finish(struct sampler *sampler, unsigned int *records);

#endif
