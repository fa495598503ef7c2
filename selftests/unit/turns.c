// SPDX-License-Identifier: GPL-2.0
/* Turns, and perf's way of adding groups under them, against exhaustive search. */
#include "../../pebs/placement.c"
#include "../../pebs/turns.h"
#include "claims.h"

#define ROUNDS		100000
#define GENERAL		0xff
#define VISITS		2000

static void test_pairs(void)
{
	bool ok = true;

	for (u64 pair = 0; pair < ROUNDS; pair++) {
		u64 start = pair * 2 * PEBS_TURN_NS;

		ok &= pebs_is_guests_turn(start) == pebs_is_guests_turn(start + PEBS_TURN_NS - 1) &&
		      pebs_is_guests_turn(start) != pebs_is_guests_turn(start + PEBS_TURN_NS);
	}
	ktap_result(ok, "each pair of turns has one for either side");
}

static void test_regular_visitors(void)
{
	unsigned int least = VISITS, most = 0;

	for (u64 period_ms = 1; period_ms <= 1000; period_ms++) {
		unsigned int won = 0;

		for (u64 visit = 0; visit < VISITS; visit++)
			won += pebs_is_guests_turn(visit * period_ms * 1000000);
		least = won < least ? won : least;
		most = won > most ? won : most;
	}
	ktap_result(least >= VISITS * 45 / 100 && most <= VISITS * 55 / 100,
		    "a vCPU that wakes every 1 to 1000 ms has %u to %u of %d turns", least, most,
		    VISITS);
}

static u64 a_time_in(bool guests_turn)
{
	return pebs_is_guests_turn(0) == guests_turn ? 0 : PEBS_TURN_NS;
}

/* The first are pinned, as guests' events are. Returns how many. */
static unsigned int pin_some(struct pebs_claim *claims, unsigned int count)
{
	unsigned int pinned = 1 + random_below(count < 6 ? count : 6);

	for (unsigned int i = pinned; i < count; i++) {
		claims[i].flexible = true;
		claims[i].wish = NONE;
	}
	return pinned;
}

/* As perf does: a group at a time, until one fails. Returns how many events got on. */
static unsigned int schedule(struct pebs_claim *claims, const unsigned int *group_ends,
			     unsigned int count, u64 now)
{
	struct pebs_claim asked[MAX_EVENTS], trial[MAX_EVENTS];
	unsigned int on = 0;

	memcpy(asked, claims, count * sizeof(*claims));
	for (; on < count; on = *group_ends++) {
		memcpy(trial, asked, count * sizeof(*claims));
		if (!pebs_place(trial, *group_ends, true) &&
		    !pebs_place_parking(trial, *group_ends, true, GENERAL))
			break;
		if (pebs_newest_must_wait(trial, *group_ends, now))
			break;
		for (unsigned int i = 0; i < *group_ends; i++)
			claims[i].counter = trial[i].counter;
	}
	return on;
}

static void cut_into_groups(unsigned int *ends, unsigned int pinned, unsigned int count)
{
	for (unsigned int end = 1; end <= count; end++)
		if (end == pinned || end == count || random_below(3))
			*ends++ = end;
}

static struct {
	unsigned int pinned_fit, deferrals, pinned_denials, parkings;
	unsigned int pinned_lost, invalid, guest_cheated, host_cheated, needless_deferral;
} seen;

static void check_guests_turn(const struct pebs_claim *claims, unsigned int pinned)
{
	u64 granted = granted_wishes(claims, pinned);

	for (unsigned int i = 0; i < pinned; i++) {
		if (!pebs_claim_is_denied(&claims[i]))
			continue;
		seen.pinned_denials++;
		seen.guest_cheated += search(claims, BIT_ULL(pinned) - 1, granted | BIT_ULL(i), 0);
	}
}

static unsigned int end_of_group_after(const unsigned int *ends, unsigned int on)
{
	while (*ends <= on)
		ends++;
	return *ends;
}

static u64 all_wishes(const struct pebs_claim *claims, unsigned int count)
{
	u64 wishes = 0;

	for (unsigned int i = 0; i < count; i++)
		wishes |= (u64)pebs_claim_has_wish(&claims[i]) << i;
	return wishes;
}

static void allow_parking(struct pebs_claim *claims, unsigned int count)
{
	while (count--)
		if (pebs_claim_has_wish(&claims[count]))
			claims[count].allowed |= GENERAL;
}

static void random_round(void)
{
	struct pebs_claim guests[MAX_EVENTS], hosts[MAX_EVENTS];
	unsigned int count = random_claims(guests), pinned = pin_some(guests, count);
	unsigned int ends[MAX_EVENTS], guests_on, hosts_on;

	if (!search(guests, BIT_ULL(pinned) - 1, 0, 0))
		return;
	seen.pinned_fit++;

	cut_into_groups(ends, pinned, count);
	memcpy(hosts, guests, count * sizeof(*guests));
	guests_on = schedule(guests, ends, count, a_time_in(true));
	hosts_on = schedule(hosts, ends, count, a_time_in(false));
	if (guests_on < pinned || hosts_on < pinned) {
		seen.pinned_lost++;
		return;
	}

	check_guests_turn(guests, pinned);
	seen.parkings += !is_valid(hosts, hosts_on);
	allow_parking(hosts, pinned);
	seen.invalid += !is_valid(hosts, hosts_on);
	if (hosts_on < count)
		seen.host_cheated += search(hosts, BIT_ULL(end_of_group_after(ends, hosts_on)) - 1,
					    0, 0);
	if (guests_on < hosts_on) {
		seen.deferrals++;
		seen.needless_deferral +=
			search(guests, BIT_ULL(end_of_group_after(ends, guests_on)) - 1,
			       all_wishes(guests, pinned), 0);
	}
	allow_parking(guests, pinned);
	seen.invalid += !is_valid(guests, guests_on);
}

int main(int argc, char **argv)
{
	ktap_plan(8);
	test_pairs();
	test_regular_visitors();

	seed_from_arguments(argc, argv);
	while (seen.pinned_fit < ROUNDS)
		random_round();
	ktap_result(seen.deferrals > ROUNDS / 100 && seen.pinned_denials > ROUNDS / 100 &&
		    seen.parkings > ROUNDS / 200,
		    "%d sets whose pinned events fit hold %u turns, %u denials and %u parkings",
		    ROUNDS, seen.deferrals, seen.pinned_denials, seen.parkings);
	ktap_result(!seen.pinned_lost, "all their pinned events are scheduled, in either turn");
	ktap_result(!seen.invalid, "each event has a counter to itself, and only a guest's is parked");
	ktap_result(!seen.guest_cheated,
		    "in its turn a guest has its counter whenever the pinned events allow it");
	ktap_result(!seen.needless_deferral, "and no group waits that fits beside every wish");
	ktap_result(!seen.host_cheated, "in the host's turn every group that can fit does");
	ktap_finish();
}
