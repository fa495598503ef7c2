// SPDX-License-Identifier: GPL-2.0
/* What is assumed of PEBS in a guest. */
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "require.h"
#include "sampler.h"

/* From Sapphire Rapids on, perf gives counter 0 no short period. */
#define COUNTER			1
#define SHORT_PERIOD		100
#define BOUNDARY_PERIOD		3
#define BOUNDARY_EXITS		150
#define MEMORY_EVENT_COUNTERS	4

static struct sampler branches_on(int counter)
{
	struct sampler sampler = { .counter = counter };

	sampler.pebs.events[counter] = EVENT_BRANCHES;
	return sampler;
}

static enum outcome count_records(struct sampler sampler, unsigned int period,
				  unsigned int periods, unsigned int *records)
{
	sampler_create(&sampler, period);
	sampler_start(&sampler);
	sampler_run(&sampler, periods * period + period / 2);
	return sampler_finish(&sampler, records);
}

static enum outcome within(unsigned int records, unsigned int least, unsigned int most)
{
	if (records >= least && records <= most)
		return HELD;
	ktap_diag("%u records, and not %u to %u", records, least, most);
	return MISSED;
}

/* It leaves room for a record that comes some events late. */
static enum outcome records_on_counter(long counter)
{
	unsigned int records;

	return count_records(branches_on(counter), 1000, 20, &records) ?: within(records, 19, 20);
}

static void check_counters(void)
{
	sampler_require();
	for (int counter = 0; counter < sampler_counters(); counter++)
		attempt(records_on_counter, counter,
			"records name counter %d, and reload it from its slot", counter);
}

/* A record of the host's would have an address that is not the workload's. */
static enum outcome records_at_exits(long unused)
{
	const unsigned int due = BOUNDARY_EXITS / BOUNDARY_PERIOD;
	struct sampler sampler = branches_on(COUNTER);
	unsigned int records;

	sampler_create(&sampler, BOUNDARY_PERIOD);
	sampler_start(&sampler);
	for (int i = 0; i < BOUNDARY_EXITS; i++)
		sampler_run(&sampler, 1);
	return sampler_finish(&sampler, &records) ?:
	       within(records, BOUNDARY_EXITS / (BOUNDARY_PERIOD + 1) - 1, due);
}

static void check_exits(void)
{
	sampler_require();
	attempt(records_at_exits, 0, "records that fall due just before a VM exit stay the guest's");
}

static void require_generation(bool pinned)
{
	if (sampler_is_pinned() != pinned)
		ktap_skip_all("it is for %s", pinned ? "Skylake and Cascade Lake" :
						       "Ice Lake and later");
}

static void check_boundary(void)
{
	require_generation(false);
	check_exits();
}

/* One more event in each period would cost three records. */
static enum outcome records_each_period(long unused)
{
	const unsigned int periods = 3 * SHORT_PERIOD;
	enum outcome outcome;
	unsigned int records;

	outcome = count_records(branches_on(COUNTER), SHORT_PERIOD, periods, &records);
	if (outcome)
		return outcome;
	ktap_diag("%u records of %u, with a period of %u", records, periods, SHORT_PERIOD);
	return records == periods ? HELD : MISSED;
}

static void check_period(void)
{
	sampler_require();
	attempt(records_each_period, 0, "a record comes once in each period, exactly");
}

/* These need all the counters that can count the guest's loads, and so take turns with it. */
static void open_rivals(int fds[MEMORY_EVENT_COUNTERS])
{
	struct perf_event_attr attr = event_attr_raw(EVENT_LOADS);

	for (int i = 0; i < MEMORY_EVENT_COUNTERS; i++) {
		fds[i] = event_try_open_in(&attr, THIS_TASK, ANY_CPU, i ? fds[0] : NO_GROUP, 0);
		if (fds[i] < 0)
			ktap_skip_all("perf refuses a group of loads: %s", strerror(-fds[i]));
	}
}

static enum outcome waits_on_another_counter(long unused)
{
	struct sampler sampler = { .counter = COUNTER, .pebs.events[COUNTER] = EVENT_LOADS };
	int rivals[MEMORY_EVENT_COUNTERS], yields = sampler_open_event("yield_slice");
	uint64_t deadline;
	unsigned int records;
	bool waited = false;

	open_rivals(rivals);
	sampler_create(&sampler, GUEST_PEBS_PERIOD);
	sampler_start(&sampler);
	for (deadline = now_ns() + 500 * NS_PER_MS; !waited && now_ns() < deadline;) {
		guest_pebs_discard(sampler.vcpu);
		sampler_run(&sampler, 10 * GUEST_PEBS_PERIOD);
		waited = event_value(yields) && event_value(rivals[0]);
	}
	for (int i = 0; i < MEMORY_EVENT_COUNTERS; i++)
		close(rivals[i]);
	close(yields);
	if (sampler_finish(&sampler, &records) == BROKEN)
		return BROKEN;
	return waited ? HELD : untestable("the guest and the host take no turns here");
}

static void check_any_counter(void)
{
	sampler_require();
	require_kernel_log();
	if (sampler_counters() <= MEMORY_EVENT_COUNTERS)
		ktap_skip_all("every counter with PEBS can count loads here");
	attempt(waits_on_another_counter, 0, "a guest's loads wait on a counter that cannot count them");
}

/* The records fill eight pages, and each takes an EPT violation. */
static enum outcome records_across_violations(long unused)
{
	struct sampler sampler = branches_on(COUNTER);
	unsigned int mapped, unmapped;
	enum outcome outcome = count_records(sampler, SHORT_PERIOD, 1000, &mapped);

	sampler.pebs.buffer_unmapped = true;
	outcome = outcome ?: count_records(sampler, SHORT_PERIOD, 1000, &unmapped);
	if (outcome)
		return outcome;
	ktap_diag("%u records in mapped pages, and %u in unmapped ones", mapped, unmapped);
	return mapped && unmapped + 2 >= mapped ? HELD : MISSED;
}

static void check_ept_retry(void)
{
	require_generation(false);
	sampler_require();
	attempt(records_across_violations, 0, "no record is lost to an EPT violation");
}

/* Leaves the buffer with one record, and no room.  Returns the size of that. */
static uint64_t fill_buffer(struct sampler *sampler)
{
	struct debug_store *ds = &sampler->vcpu->mailbox->ds;

	sampler_run(sampler, GUEST_PEBS_PERIOD * 3 / 2);
	ds->pebs_maximum = ds->pebs_index;
	ds->pebs_threshold = ds->pebs_index;
	return ds->pebs_index - ds->pebs_base;
}

static enum outcome records_when_full(long unused)
{
	struct sampler sampler = branches_on(COUNTER);
	unsigned int records, pmis;
	struct debug_store *ds;
	enum outcome outcome;
	uint64_t size;
	bool overran;

	sampler_create(&sampler, GUEST_PEBS_PERIOD);
	sampler_start(&sampler);
	size = fill_buffer(&sampler);
	sampler_run(&sampler, 2 * GUEST_PEBS_PERIOD);

	ds = &sampler.vcpu->mailbox->ds;
	pmis = sampler.vcpu->mailbox->pmis;
	overran = ds->pebs_index != ds->pebs_base + size ||
		  *(uint64_t *)(sampler.vcpu->vm->memory + ds->pebs_maximum);
	ds->pebs_maximum = ds->pebs_base + VCPU_BUFFER_SIZE;
	ds->pebs_threshold = UINT64_MAX;
	sampler_run(&sampler, 5 * GUEST_PEBS_PERIOD);

	outcome = sampler_finish(&sampler, &records);
	if (outcome)
		return outcome;
	ktap_diag("%u PMIs while it was full, %s its end, and %u records in all", pmis,
		  overran ? "writes past" : "none past", records);
	return pmis && !overran && records == 1 + 5 ? HELD : MISSED;
}

static void check_full(void)
{
	sampler_require();
	attempt(records_when_full, 0, "a full buffer drops records, reloads and interrupts");
}

static enum outcome records_fill_pages(long unused)
{
	unsigned int records;

	return count_records(branches_on(COUNTER), 1000, 300, &records) ?: within(records, 285, 300);
}

static void check_pinned_walk(void)
{
	require_generation(true);
	sampler_require();
	attempt(records_fill_pages, 0, "records fill a buffer of many pages that EPT maps");
}

static void check_pinned_isolation(void)
{
	require_generation(true);
	check_exits();
}

const struct check pebs_checks[] = {
	{ "pebs-counter", "pebs_guest", check_counters },
	{ "pebs-boundary", "pebs_guest", check_boundary },
	{ "pebs-period", "pebs_guest", check_period },
	{ "pebs-any-counter", "pebs_guest", check_any_counter },
	{ "pebs-ept-retry", "pebs_guest", check_ept_retry },
	{ "pebs-full", "pebs_guest", check_full },
	{ "pinned-walk", "pebs_guest", check_pinned_walk },
	{ "pinned-isolation", "pebs_guest", check_pinned_isolation },
	{}
};
