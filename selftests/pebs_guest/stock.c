// SPDX-License-Identifier: GPL-2.0
/*
 * Guest PEBS on the kernel alone.  This never loads pmuext, so it proves both
 * the problem and the emulated hardware.
 *
 * Perf gives out the lowest free counter, to pinned CPU events first.  Beside N
 * of those a guest's event lands on counter N, and KVM lets it run only if the
 * guest chose that one.
 */
#include "event.h"
#include "ktap.h"
#include "pebs_trial.h"

static void expect(const struct pebs_trial *trial, unsigned int records,
		   const char *guest)
{
	ktap_result(pebs_trial_gives(trial, records), "%s, %s: %u records", guest,
		    host_load_name(trial->host), records);
}

static void test_each_counter(enum host_load host)
{
	for (unsigned int i = 0; i < GUEST_COUNTERS; i++) {
		unsigned int records = i == host_load_size(host) ? TRIAL_RECORDS : 0;
		struct pebs_trial trial = pebs_trial_on(i, host);

		ktap_result(pebs_trial_gives(&trial, records),
			    "counter %u, %s: %u records", i, host_load_name(host),
			    records);
	}
}

static void test_several_counters(void)
{
	struct pebs_trial lowest = {
		.guest.events = { EVENT_LOADS, EVENT_STORES, EVENT_BRANCHES },
	};
	const struct pebs_trial scattered = {
		.guest.events = { [1] = EVENT_LOADS, [3] = EVENT_STORES,
				  [6] = EVENT_BRANCHES },
	};

	expect(&lowest, TRIAL_RECORDS, "counters 0, 1 and 2");
	lowest.host = HOST_ONE_EVENT;
	expect(&lowest, 0, "counters 0, 1 and 2");
	expect(&scattered, 0, "counters 1, 3 and 6");
}

static void test_host_comes_last(void)
{
	struct pebs_trial trial = pebs_trial_on(0, HOST_ONE_EVENT);

	trial.host_comes_last = true;
	expect(&trial, 0, "counter 0 already running");
}

static void test_precise_host(void)
{
	struct pebs_trial trial = pebs_trial_on(1, HOST_PRECISE);

	expect(&trial, 0, "counter 1, not cross-mapped");
}

static void test_unmapped_buffer(void)
{
	struct pebs_trial trial = pebs_trial_on(0, HOST_IDLE);

	trial.guest.buffer_unmapped = true;
	expect(&trial, TRIAL_RECORDS, "buffer not yet in EPT");
}

static void test_pmi(void)
{
	struct pebs_trial trial = pebs_trial_on(0, HOST_IDLE);

	trial.guest.records_per_pmi = 30;
	expect(&trial, TRIAL_RECORDS, "a PMI at each threshold");
}

int main(void)
{
	pebs_trial_setup();
	test_each_counter(HOST_IDLE);
	test_each_counter(HOST_ONE_EVENT);
	test_each_counter(HOST_THREE_EVENTS);
	test_several_counters();
	test_host_comes_last();
	test_precise_host();
	test_unmapped_buffer();
	test_pmi();
	ktap_finish();
}
