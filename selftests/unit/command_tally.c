// SPDX-License-Identifier: GPL-2.0
/* What pmuext smi concludes from windows, against the SMIs that they held. */
#include "../../tools/smi_tally.c"
#include "ktap.h"
#include "seed.h"

#define ROUNDS		20000
#define MAX_WINDOWS	6
#define MAX_SMIS	3

struct truth {
	uint64_t total_ns, longest_ns;
};

static bool lands_in(uint64_t ns, unsigned int bucket)
{
	struct smi_tally tally = {};

	smi_tally_add(&tally, &(struct smi_window){ .count = 1, .duration_ns = ns });
	return tally.buckets[bucket] == 1;
}

static void test_buckets(void)
{
	bool ok = true;

	for (unsigned int bucket = 1; bucket < SMI_BUCKETS; bucket++) {
		uint64_t start_ns = 1000ULL << (bucket - 1);

		ok &= lands_in(start_ns, bucket) && lands_in(start_ns - 1, bucket - 1);
	}
	ktap_result(ok, "each bucket begins at a power of two of microseconds");
	ktap_result(lands_in(0, 0) && lands_in(UINT64_MAX, SMI_BUCKETS - 1),
		    "every duration has a bucket");
}

/* Does the module's part too.  Some faults are newer than the command. */
static void add_random_window(struct smi_tally *tally, struct truth *truth)
{
	struct smi_window window = {
		.count = random_below(3) ? 1 : 1 + random_below(MAX_SMIS),
		.fault = random_below(8) ? 0 : 1 + random_below(2 * SMI_FAULTS),
	};

	for (uint64_t i = 0; i < window.count; i++) {
		uint64_t ns = 1 + random_below(1U << random_below(28));

		truth->total_ns += ns;
		truth->longest_ns = MAX(truth->longest_ns, ns);
		window.duration_ns += window.fault ? 0 : ns;
	}
	tally->count += window.count;
	tally->total_ns += window.duration_ns;
	tally->invalid_windows += !!window.fault;
	if (random_below(8))
		smi_tally_add(tally, &window);
	else
		tally->lost_records++;
}

static bool is_accounted_for(const struct smi_tally *tally)
{
	uint64_t sum = tally->merged + smi_tally_unmeasured(tally) +
		       smi_tally_unrecorded(tally);

	for (int bucket = 0; bucket < SMI_BUCKETS; bucket++)
		sum += tally->buckets[bucket];
	return sum == tally->count;
}

static void test_random_runs(void)
{
	bool accounted = true, total = true, longest = true, plain = true;

	for (int round = 0; round < ROUNDS; round++) {
		struct smi_tally tally = {};
		struct truth truth = {};

		for (int left = random_below(MAX_WINDOWS); left; left--)
			add_random_window(&tally, &truth);
		accounted &= is_accounted_for(&tally);
		total &= smi_total_is_complete(&tally) == (tally.total_ns == truth.total_ns);
		longest &= smi_longest_is_complete(&tally) ?
			   tally.longest_ns == truth.longest_ns :
			   tally.longest_ns <= truth.longest_ns;
		plain &= tally.merged || tally.invalid_windows || tally.lost_records ||
			 smi_longest_is_complete(&tally);
	}
	ktap_result(accounted, "each SMI is accounted for once");
	ktap_result(total, "the total is called complete exactly when it is");
	ktap_result(longest, "the longest is exact, or else a lower bound");
	ktap_result(plain, "it is exact when each SMI was timed singly");
}

int main(int argc, char **argv)
{
	seed_from_arguments(argc, argv);
	test_buckets();
	test_random_runs();
	ktap_finish();
}
