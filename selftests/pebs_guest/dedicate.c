// SPDX-License-Identifier: GPL-2.0
/* With pmuext a guest keeps its own counter, unless the host needs it. */
#include <fcntl.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

#define EVTSEL_EVENT_AND_UMASK	0xffff
#define EVTSEL_ENABLE		(1 << 22)

static void expect(const struct pebs_trial *trial, unsigned int records,
		   const char *guest)
{
	ktap_result(pebs_trial_gives(trial, records), "%s, %s: %u records", guest,
		    host_load_name(trial->host), records);
}

/* The host cannot do without the counters below @first_free. */
static void test_each_counter(enum host_load host, unsigned int first_free)
{
	for (unsigned int i = 0; i < GUEST_COUNTERS; i++) {
		unsigned int records = i >= first_free ? TRIAL_RECORDS : 0;
		struct pebs_trial trial = pebs_trial_on(i, host);

		ktap_result(pebs_trial_gives(&trial, records),
			    "counter %u, %s: %u records", i, host_load_name(host),
			    records);
	}
}

static void test_several_counters(enum host_load host)
{
	const struct pebs_trial lowest = {
		.guest.events = { EVENT_LOADS, EVENT_STORES, [4] = EVENT_BRANCHES },
		.host = host,
	};
	const struct pebs_trial scattered = {
		.guest.events = { [1] = EVENT_LOADS, [3] = EVENT_STORES,
				  [6] = EVENT_BRANCHES },
		.host = host,
	};

	expect(&lowest, TRIAL_RECORDS, "counters 0, 1 and 4");
	expect(&scattered, TRIAL_RECORDS, "counters 1, 3 and 6");
}

/* Perf by itself would put the loads and stores on counters 0 and 1. */
static void test_all_counters(void)
{
	struct pebs_trial trial = {
		.guest.events = { [2] = EVENT_STORES, [3] = EVENT_LOADS },
	};

	for (int i = 0; i < GUEST_COUNTERS; i++)
		if (!trial.guest.events[i])
			trial.guest.events[i] = EVENT_BRANCHES;
	expect(&trial, TRIAL_RECORDS, "all counters");
}

static void test_host_comes_last(enum host_load host, unsigned int records)
{
	struct pebs_trial trial = pebs_trial_on(0, host);

	trial.host_comes_last = true;
	expect(&trial, records, "counter 0 already running");
}

/* The hardware counts loads only on counters 0 to 3, whatever a guest asks. */
static void test_impossible_counter(void)
{
	const struct pebs_trial trial = {
		.guest.events[5] = EVENT_LOADS,
		.host = HOST_ONE_EVENT,
	};

	expect(&trial, 0, "loads on counter 5");
}

/* The lowest counter of the caller's CPU that is counting @event, or -1. */
static int physical_counter(uint16_t event)
{
	int fd = open("/dev/cpu/0/msr", O_RDONLY), found = -1;

	static_assert(TRIAL_CPU == 0, "the path names the CPU");
	for (int i = 0; i < GUEST_COUNTERS && found < 0; i++) {
		uint64_t evtsel;

		if (pread(fd, &evtsel, sizeof(evtsel), MSR_EVTSEL0 + i) < 0)
			ktap_bail("reading event select %d: %m", i);
		if (evtsel & EVTSEL_ENABLE &&
		    (evtsel & EVTSEL_EVENT_AND_UMASK) == event)
			found = i;
	}
	close(fd);
	return found;
}

static void test_placement(enum host_load load, int expected)
{
	const struct guest_pebs guest = { .events[5] = EVENT_BRANCHES };
	struct vm *vm = vm_create(1);
	struct host_events host;
	int counter;

	module_require("msr");
	host_events_open(&host, load);
	guest_pebs_start(&vm->vcpus[0], &guest);
	counter = physical_counter(EVENT_BRANCHES);
	if (!ktap_result(counter == expected,
			 "counter 5, %s: placed on physical counter %d",
			 host_load_name(load), expected))
		ktap_diag("it is on %d", counter);
	host_events_close(&host);
	vm_destroy(vm);
}

static void test_precise_host(void)
{
	struct pebs_trial trial = pebs_trial_on(5, HOST_PRECISE);

	expect(&trial, 0, "counter 5");
	/* The guest gets no PEBS anyway, so perf keeps its freedom. */
	test_placement(HOST_PRECISE, 1);
	test_placement(HOST_ONE_EVENT, 5);
}

/* All of them, as the test "stock" checks, but for old kernels: see docs/kernels.md. */
static unsigned int stock_records_when_unmapped(void)
{
	struct pebs_trial trial = pebs_trial_on(0, HOST_IDLE);

	trial.guest.buffer_unmapped = true;
	return pebs_trial_run(&trial).records.good[0];
}

static void test_unmapped_buffer(unsigned int records)
{
	struct pebs_trial trial = pebs_trial_on(5, HOST_ONE_EVENT);

	trial.guest.buffer_unmapped = true;
	if (records == TRIAL_RECORDS)
		expect(&trial, records, "counter 5, buffer not yet in EPT");
	else
		ktap_result(pebs_trial_run(&trial).records.good[5] == records,
			    "buffer not yet in EPT: %u records, as without the module", records);
}

static void test_pmi(void)
{
	struct pebs_trial trial = pebs_trial_on(0, HOST_ONE_EVENT);

	trial.guest.records_per_pmi = 30;
	expect(&trial, TRIAL_RECORDS, "counter 0, a PMI at each threshold");
}

static void test_migration(void)
{
	const struct guest_pebs guest = { .events[5] = EVENT_BRANCHES };
	struct vm *vm = vm_create(1);
	struct guest_records records;

	cpu_pin(TRIAL_CPU + 1);
	guest_pebs_start(&vm->vcpus[0], &guest);
	cpu_pin(TRIAL_CPU);
	guest_pebs_run(&vm->vcpus[0], TRIAL_RECORDS);
	records = guest_pebs_records(&vm->vcpus[0], &guest);
	if (!ktap_result(records.good[5] == TRIAL_RECORDS && !records.bad,
			 "counter 5 follows its vCPU to another CPU"))
		ktap_diag("%u good records, %u bad", records.good[5], records.bad);
	vm_destroy(vm);
}

static void test_stock_is_back(void)
{
	struct pebs_trial cross_mapped = pebs_trial_on(0, HOST_ONE_EVENT);
	struct pebs_trial lucky = pebs_trial_on(1, HOST_ONE_EVENT);

	expect(&cross_mapped, 0, "after rmmod, counter 0");
	expect(&lucky, TRIAL_RECORDS, "after rmmod, counter 1");
}

int main(void)
{
	unsigned int when_unmapped;

	pebs_trial_setup();
	when_unmapped = stock_records_when_unmapped();
	pmuext_load_feature("pebs_guest");

	test_each_counter(HOST_IDLE, 0);
	test_each_counter(HOST_ONE_EVENT, 0);
	test_each_counter(HOST_THREE_EVENTS, 0);
	test_each_counter(HOST_FOUR_LOADS, 4);
	test_several_counters(HOST_IDLE);
	test_several_counters(HOST_THREE_EVENTS);
	test_all_counters();
	test_host_comes_last(HOST_THREE_EVENTS, TRIAL_RECORDS);
	test_host_comes_last(HOST_FOUR_LOADS, 0);
	test_impossible_counter();
	test_precise_host();
	test_unmapped_buffer(when_unmapped);
	test_pmi();
	test_migration();

	pmuext_unload();
	test_stock_is_back();
	ktap_finish();
}
