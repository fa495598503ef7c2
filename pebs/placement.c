// SPDX-License-Identifier: GPL-2.0
/*
 * Placement is a matching of events to counters, grown one event at a time
 * along augmenting paths. Unlike perf's own greedy search, this finds a
 * placement whenever there is one, so a wish is refused only in a true
 * conflict.
 */
#include <linux/bitops.h>
#include <linux/bits.h>

#include "placement.h"

struct matching {
	struct pebs_claim *claims;
	u64 taken;
	u64 dedicated;			/* granted wishes, which never move */
	bool any_denied;
	u8 owner[PEBS_NR_COUNTERS];	/* valid for the counters in @taken */
};

static void seat(struct matching *m, unsigned int event, unsigned int counter)
{
	m->claims[event].counter = counter;
	m->owner[counter] = event;
	m->taken |= BIT_ULL(counter);
}

static void unseat(struct matching *m, unsigned int event)
{
	m->taken &= ~BIT_ULL(m->claims[event].counter);
	m->claims[event].counter = PEBS_NO_COUNTER;
}

static void seat_if_free(struct matching *m, unsigned int event, int counter)
{
	if (counter != PEBS_NO_COUNTER &&
	    (m->claims[event].allowed & ~m->taken & BIT_ULL(counter)))
		seat(m, event, counter);
}

/* Like perf, use up the fixed counters first: few events can use them. */
static unsigned int best_of(u64 counters)
{
	return __ffs64(counters & GENMASK_ULL(63, PEBS_FIRST_FIXED) ?: counters);
}

/*
 * Give @event the free @counter, give its old one to the event that asked for
 * that, and so on back to the event that had none.
 */
static void shift_along(struct matching *m, const u8 *asked_by,
			unsigned int event, int counter)
{
	for (;;) {
		int vacated = m->claims[event].counter;

		seat(m, event, counter);
		if (vacated == PEBS_NO_COUNTER)
			return;
		counter = vacated;
		event = asked_by[vacated];
	}
}

/*
 * Look for a chain of moves that gives *@event one of @choices and ends outside
 * @taken. The search is breadth first, so as few others move as possible. Return
 * the counters that the chain can end on, for its last *@event.
 */
static __always_inline u64 find_chain(const struct matching *m, u8 *asked_by,
				      unsigned int *event, u64 choices, u64 taken)
{
	unsigned int head = 0, tail = 0;
	u8 queue[PEBS_NR_COUNTERS];
	u64 seen = m->dedicated;

	while (!(choices & ~taken)) {
		u64 fresh = choices & ~seen;

		for (seen |= fresh; fresh; fresh &= fresh - 1) {
			unsigned int counter = __ffs64(fresh);

			asked_by[counter] = *event;
			queue[tail++] = m->owner[counter];
		}
		if (head == tail)
			return 0;
		*event = queue[head++];
		choices = m->claims[*event].allowed;
	}
	return choices & ~taken;
}

/* Seat @event on one of @choices. On failure nothing has changed. */
static bool make_room(struct matching *m, unsigned int event, u64 choices)
{
	u8 asked_by[PEBS_NR_COUNTERS];
	u64 free = find_chain(m, asked_by, &event, choices, m->taken);

	if (free)
		shift_along(m, asked_by, event, best_of(free));
	return free;
}

/* Start from the wishes and the last placement, so that little has to move. */
static bool seat_all(struct matching *m, unsigned int count, bool wishes)
{
	struct pebs_claim *claims = m->claims;
	unsigned int i;

	for (i = 0; i < count; i++) {
		claims[i].counter = PEBS_NO_COUNTER;
		if (wishes)
			seat_if_free(m, i, claims[i].wish);
	}
	for (i = 0; i < count; i++)
		if (claims[i].counter == PEBS_NO_COUNTER)
			seat_if_free(m, i, claims[i].last);
	for (i = 0; i < count; i++)
		if (claims[i].counter == PEBS_NO_COUNTER &&
		    !make_room(m, i, claims[i].allowed))
			return false;
	return true;
}

static void try_wish(struct matching *m, unsigned int event)
{
	const struct pebs_claim *claim = &m->claims[event];
	unsigned int fallback = claim->counter;

	unseat(m, event);
	if (make_room(m, event, BIT_ULL(claim->wish))) {
		m->dedicated |= BIT_ULL(claim->wish);
	} else {
		seat(m, event, fallback);
		m->any_denied = true;
	}
}

static void try_wishes(struct matching *m, unsigned int count, bool incumbents)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		const struct pebs_claim *claim = &m->claims[i];

		if (pebs_claim_has_wish(claim) &&
		    (claim->last == claim->wish) == incumbents)
			try_wish(m, i);
	}
}

static bool could_have_wish(const struct matching *m, unsigned int event, u64 taken)
{
	const struct pebs_claim *claim = &m->claims[event];
	u8 asked_by[PEBS_NR_COUNTERS];

	return find_chain(m, asked_by, &event, BIT_ULL(claim->wish),
			  taken & ~BIT_ULL(claim->counter));
}

static void mark_contested(const struct matching *m, unsigned int count)
{
	u64 pinned = m->taken;
	unsigned int i;

	for (i = 0; i < count; i++)
		if (m->claims[i].flexible)
			pinned &= ~BIT_ULL(m->claims[i].counter);

	for (i = 0; i < count; i++)
		m->claims[i].contested = pebs_claim_is_denied(&m->claims[i]) &&
					 could_have_wish(m, i, pinned);
}

/**
 * pebs_place() - give each event a counter of its own
 * @claims: the events, none of them marked as contested
 * @count: how many, at most PEBS_NR_COUNTERS
 * @wishes: false to place every event as if it had no wish
 *
 * A wish never costs another event its place. Within that rule, wishes are
 * granted in turn, first to the events that already have their counter, so that
 * two rivals do not keep taking it from each other.
 *
 * Return: false if the events do not fit, even with no wish granted.
 */
bool pebs_place(struct pebs_claim *claims, unsigned int count, bool wishes)
{
	struct matching m = { .claims = claims };

	if (!seat_all(&m, count, wishes))
		return false;

	if (wishes) {
		try_wishes(&m, count, true);
		try_wishes(&m, count, false);
		if (m.any_denied)
			mark_contested(&m, count);
	}
	return true;
}

/**
 * pebs_place_parking() - try again with events that pebs_place() could not fit
 * @claims: the events
 * @count: how many
 * @wishes: as before
 * @parking: the counters that take a PEBS event's settings
 *
 * Off its own counter a guest's event is never enabled, so it may as well wait on
 * one that cannot count it. That leaves those that can to the host. It is not done
 * for a guest's event that comes last, which would take a counter and gain nothing.
 *
 * Return: false if the events still do not fit.
 */
bool pebs_place_parking(struct pebs_claim *claims, unsigned int count, bool wishes,
			u64 parking)
{
	bool widened = false;
	unsigned int i;

	if (claims[count - 1].wish != PEBS_NO_COUNTER)
		return false;

	for (i = 0; i < count; i++) {
		if (pebs_claim_has_wish(&claims[i]) && parking & ~claims[i].allowed) {
			claims[i].allowed |= parking;
			widened = true;
		}
	}
	return widened && pebs_place(claims, count, wishes);
}
