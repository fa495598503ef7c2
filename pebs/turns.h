/* SPDX-License-Identifier: GPL-2.0 */
/* Whose turn it is in a true conflict. This also compiles in user space. */
#ifndef PMUEXT_PEBS_TURNS_H
#define PMUEXT_PEBS_TURNS_H

#include "placement.h"

#define PEBS_TURN_NS	8000000

/*
 * The clock alone decides, so no turn is lost or won by sleeping or migrating.
 * Each pair of turns has one for either side. Their order is hashed, or a vCPU
 * that wakes at regular times could always meet the same side.
 */
static inline bool pebs_is_guests_turn(u64 now_ns)
{
	const u64 golden_ratio = 0x9e3779b97f4a7c15ULL;
	u64 turn = now_ns / PEBS_TURN_NS, hash = turn / 2 * golden_ratio;

	hash = (hash ^ hash >> 32) * golden_ratio;
	return (turn ^ hash >> 63) & 1;
}

/*
 * Whether the group that ends a placement has to stay off the counters. perf
 * adds every pinned group before the first flexible one, so it is this group or
 * an earlier flexible one that costs a guest its counter.
 */
static inline bool pebs_newest_must_wait(const struct pebs_claim *claims,
					 unsigned int count, u64 now_ns)
{
	if (!claims[count - 1].flexible || !pebs_is_guests_turn(now_ns))
		return false;

	while (count--)
		if (claims[count].contested)
			return true;
	return false;
}

#endif /* PMUEXT_PEBS_TURNS_H */
