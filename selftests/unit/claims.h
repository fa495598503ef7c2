/* SPDX-License-Identifier: GPL-2.0 */
/* Random sets of events, and an exhaustive search to judge their placement by. */
#ifndef SELFTESTS_UNIT_CLAIMS_H
#define SELFTESTS_UNIT_CLAIMS_H

#include <string.h>

#include "../../pebs/placement.h"
#include "seed.h"

#define MAX_EVENTS	10
#define NONE		PEBS_NO_COUNTER
#define FIXED(n)	BIT_ULL(PEBS_FIRST_FIXED + (n))
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

#define HOST(mask, had)		{ .allowed = (mask), .wish = NONE, .last = (had) }
#define GUEST(mask, wants, had)	{ .allowed = (mask), .wish = (wants), .last = (had) }

/* Mostly the shapes of Intel's constraint tables; sometimes anything. */
static inline u64 random_constraint(void)
{
	static const u64 shapes[] = {
		0xff, 0xff, 0xff, 0xf, 0xf, 0xfe, 0x1, 0x2, 0x4, 0x3,
		0xff | FIXED(0), 0xff | FIXED(1), FIXED(0), FIXED(2),
	};

	return random_below(8) ? shapes[random_below(COUNT(shapes))] :
				 random_below(0x100);
}

/* The wishes differ, as they belong to one vCPU. */
static inline unsigned int random_claims(struct pebs_claim *claims)
{
	unsigned int count = 1 + random_below(MAX_EVENTS), wished = 0;

	for (unsigned int i = 0; i < count; i++) {
		int wish = random_below(8);

		claims[i] = (struct pebs_claim)HOST(random_constraint(),
						    (int)random_below(9) - 1);
		if (random_below(3) || (wished >> wish & 1))
			continue;
		claims[i].wish = wish;
		wished |= 1U << wish;
	}
	return count;
}

/*
 * Can the events in the set @left be placed, with the wishes of those in the
 * set @granted? Taking the event with the fewest choices first only saves time.
 */
static inline bool search(const struct pebs_claim *claims, u64 left, u64 granted, u64 taken)
{
	unsigned int event = 0;
	u64 fewest = ~0ULL;

	if (!left)
		return true;

	for (u64 rest = left; rest; rest &= rest - 1) {
		unsigned int i = __ffs64(rest);
		u64 choices = claims[i].allowed & ~taken;

		if (granted >> i & 1)
			choices &= BIT_ULL(claims[i].wish);
		if (__builtin_popcountll(choices) < __builtin_popcountll(fewest)) {
			fewest = choices;
			event = i;
		}
	}
	for (; fewest; fewest &= fewest - 1)
		if (search(claims, left & ~BIT_ULL(event), granted,
			   taken | BIT_ULL(__ffs64(fewest))))
			return true;
	return false;
}

static inline bool is_valid(const struct pebs_claim *claims, unsigned int count)
{
	u64 taken = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (claims[i].counter == NONE ||
		    !(claims[i].allowed & ~taken & BIT_ULL(claims[i].counter)))
			return false;
		taken |= BIT_ULL(claims[i].counter);
	}
	return true;
}

static inline u64 granted_wishes(const struct pebs_claim *claims, unsigned int count)
{
	u64 granted = 0;

	for (unsigned int i = 0; i < count; i++)
		if (claims[i].counter == claims[i].wish)
			granted |= BIT_ULL(i);
	return granted;
}

#endif
