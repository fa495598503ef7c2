// SPDX-License-Identifier: GPL-2.0
/* The placement of events on counters, against exhaustive search. */
#include "../../pebs/placement.c"
#include "claims.h"

#define ROUNDS		100000

/* An expected counter of NONE means that the events do not fit. */
static struct example {
	const char *name;
	unsigned int count;
	struct pebs_claim claims[5];
	int expected[5];
} examples[] = {
	{ "a lone guest gets its counter", 1,
	  { GUEST(0xff, 5, NONE) }, { 5 } },
	{ "a guest stays off a fixed counter", 1,
	  { GUEST(0xff | FIXED(0), 2, 32) }, { 2 } },
	{ "only the host event in the way moves", 3,
	  { HOST(0xf, 0), HOST(0xf, 2), GUEST(0xf, 0, NONE) }, { 1, 2, 0 } },
	{ "host events move in a chain", 3,
	  { HOST(0x3, 0), HOST(0x6, 1), GUEST(0xff, 0, 7) }, { 1, 2, 0 } },
	{ "a host event prefers a fixed counter", 2,
	  { HOST(0xff | FIXED(1), NONE), GUEST(0xff, 1, NONE) }, { 33, 1 } },
	{ "host events that cannot move win", 5,
	  { HOST(0xf, 0), HOST(0xf, 1), HOST(0xf, 2), HOST(0xf, 3),
	    GUEST(0xff, 0, NONE) }, { 0, 1, 2, 3, 4 } },
	{ "a wish outside the constraint is ignored", 1,
	  { GUEST(0xf, 6, NONE) }, { 0 } },
	{ "of two rivals, the one in place stays", 3,
	  { HOST(0x3, 0), GUEST(0xff, 0, 2), GUEST(0xff, 1, 1) }, { 0, 2, 1 } },
	{ "too many events do not fit", 2,
	  { HOST(0x1, 0), GUEST(0x1, 0, NONE) }, { NONE } },
	{ "an empty constraint does not fit", 1,
	  { HOST(0, NONE) }, { NONE } },
};

static void test_example(struct example *example)
{
	bool fits = pebs_place(example->claims, example->count, true);
	bool ok = fits == (example->expected[0] != NONE);

	for (unsigned int i = 0; fits && i < example->count; i++)
		ok &= example->claims[i].counter == example->expected[i];
	ktap_result(ok, "%s", example->name);
}

static void test_without_wishes(void)
{
	struct pebs_claim claims[] = { HOST(0xf, 2), GUEST(0xff, 2, NONE) };

	ktap_result(pebs_place(claims, 2, false) && claims[0].counter == 2 &&
		    claims[1].counter == 0, "with wishes off, nothing moves");
}

/* Each event may use its own counter or the next, and all have to shift. */
static void test_longest_chain(void)
{
	struct pebs_claim claims[PEBS_NR_COUNTERS];
	const int last = PEBS_NR_COUNTERS - 1;
	bool ok;

	for (int i = 0; i < last; i++)
		claims[i] = (struct pebs_claim)HOST(3ULL << i, i);
	claims[last] = (struct pebs_claim)GUEST(~0ULL, 0, last);

	ok = pebs_place(claims, PEBS_NR_COUNTERS, true);
	for (int i = 0; i <= last; i++)
		ok &= claims[i].counter == (i + 1) % PEBS_NR_COUNTERS;
	ktap_result(ok, "a chain through all 64 counters");
}

static struct {
	unsigned int unfit, conflicts;
	unsigned int wrong_verdict, invalid, needless_denial, unstable;
} seen;

static void check_denials(const struct pebs_claim *claims, unsigned int count)
{
	u64 granted = granted_wishes(claims, count);

	for (unsigned int i = 0; i < count; i++) {
		if (!pebs_claim_has_wish(&claims[i]) || (granted >> i & 1))
			continue;
		seen.conflicts++;
		seen.needless_denial += search(claims, BIT_ULL(count) - 1,
					       granted | BIT_ULL(i), 0);
	}
}

/* Or the retry timer would keep asking KVM to reprogram a counter. */
static void check_stability(struct pebs_claim *claims, unsigned int count)
{
	u64 granted = granted_wishes(claims, count);

	for (unsigned int i = 0; i < count; i++)
		claims[i].last = claims[i].counter;
	seen.unstable += !pebs_place(claims, count, true) ||
			 granted_wishes(claims, count) != granted;
}

static void random_round(void)
{
	struct pebs_claim claims[MAX_EVENTS];
	unsigned int count = random_claims(claims);
	bool fits = pebs_place(claims, count, true);

	seen.wrong_verdict += fits != search(claims, BIT_ULL(count) - 1, 0, 0);
	if (!fits) {
		seen.unfit++;
		return;
	}
	seen.invalid += !is_valid(claims, count);
	check_denials(claims, count);
	check_stability(claims, count);
}

int main(int argc, char **argv)
{
	ktap_plan(COUNT(examples) + 7);
	for (unsigned int i = 0; i < COUNT(examples); i++)
		test_example(&examples[i]);
	test_without_wishes();
	test_longest_chain();

	seed_from_arguments(argc, argv);
	for (unsigned int i = 0; i < ROUNDS; i++)
		random_round();
	ktap_result(seen.unfit > ROUNDS / 100 && seen.conflicts > ROUNDS / 100,
		    "%d random sets hold %u that do not fit and %u conflicts",
		    ROUNDS, seen.unfit, seen.conflicts);
	ktap_result(!seen.wrong_verdict, "every set that can be placed is");
	ktap_result(!seen.invalid, "each event has an allowed counter to itself");
	ktap_result(!seen.needless_denial, "a wish is denied only in a conflict");
	ktap_result(!seen.unstable, "placing again grants the same wishes");
	ktap_finish();
}
