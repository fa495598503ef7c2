/* SPDX-License-Identifier: GPL-2.0 */
/* Which event goes on which counter. This also compiles in user space. */
#ifndef PMUEXT_PEBS_PLACEMENT_H
#define PMUEXT_PEBS_PLACEMENT_H

#include <linux/types.h>

#define PEBS_NR_COUNTERS	64
#define PEBS_FIRST_FIXED	32
#define PEBS_NO_COUNTER		(-1)

/**
 * struct pebs_claim - what one event asks for, and what it gets
 * @allowed: the counters that it can run on
 * @wish: for a guest's PEBS event, the guest's counter; else PEBS_NO_COUNTER
 * @last: the counter that it had last, or PEBS_NO_COUNTER
 * @flexible: whether perf may leave it out
 * @counter: the result
 * @contested: set if its wish is denied, and only because of flexible events
 */
struct pebs_claim {
	u64 allowed;
	s8 wish;
	s8 last;
	bool flexible;
	s8 counter;
	bool contested;
};

/* Whether the event has a wish that some placement could grant. */
static inline bool pebs_claim_has_wish(const struct pebs_claim *claim)
{
	return claim->wish != PEBS_NO_COUNTER &&
	       (claim->allowed >> claim->wish & 1);
}

/* After a placement. */
static inline bool pebs_claim_is_denied(const struct pebs_claim *claim)
{
	return pebs_claim_has_wish(claim) && claim->counter != claim->wish;
}

bool pebs_place(struct pebs_claim *claims, unsigned int count, bool wishes);
bool pebs_place_parking(struct pebs_claim *claims, unsigned int count, bool wishes,
			u64 parking);

#endif /* PMUEXT_PEBS_PLACEMENT_H */
