/* SPDX-License-Identifier: GPL-2.0 */
/* PEBS inside the test guest: programming it, and checking what it wrote. */
#ifndef SELFTESTS_GUEST_PEBS_H
#define SELFTESTS_GUEST_PEBS_H

#include <stdbool.h>

#include "vm.h"

#define GUEST_PEBS_PERIOD	1000
/* Enabled, in every ring.  It is the buffer's threshold that raises a PMI. */
#define EVTSEL_COUNT		0x430000

struct guest_pebs {
	/* For each counter: EVENT_BRANCHES, EVENT_LOADS, EVENT_STORES or 0. */
	uint16_t events[GUEST_COUNTERS];
	/* Raise a PMI each time that this many records are added, or never. */
	unsigned int records_per_pmi;
	/* Leave it to the first record of each page to fault the page in. */
	bool buffer_unmapped;
};

struct guest_records {
	/* Those that name the counter, and the instruction of its event. */
	unsigned int good[GUEST_COUNTERS];
	/* Those with an unused counter, or the wrong instruction or size. */
	unsigned int bad;
};

/* The counters in use, as bits of GLOBAL_CTRL. */
uint64_t guest_pebs_counters(const struct guest_pebs *pebs);

/* Empties the buffer and programs all but GLOBAL_CTRL, which must be 0. */
void guest_pebs_prepare(struct vcpu *vcpu, const struct guest_pebs *pebs);
/* Prepares, and starts the counters on the calling thread. */
void guest_pebs_start(struct vcpu *vcpu, const struct guest_pebs *pebs);

/* Runs as much of the workload as gives each counter @records records. */
void guest_pebs_run(struct vcpu *vcpu, unsigned int records);

/* Empties the buffer, while the guest is not running. */
void guest_pebs_discard(struct vcpu *vcpu);

struct guest_records guest_pebs_records(const struct vcpu *vcpu,
					const struct guest_pebs *pebs);
/* How many it holds, good or bad. */
unsigned int guest_pebs_held(const struct vcpu *vcpu);
/* How many records the buffer held when the last PMI arrived. */
unsigned int guest_pebs_records_at_pmi(const struct vcpu *vcpu);

#endif
