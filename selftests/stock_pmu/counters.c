// SPDX-License-Identifier: GPL-2.0
/* counters [GENERAL]: the core PMU, with so many general counters, under the in-tree driver. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "loop.h"
#include "machine.h"

#define ROUNDS		200000
#define PERIOD		(ROUNDS / 100)
/* The C around the loop, between two readings. */
#define SLACK		1000
#define EVENT_REF	0x0300

static struct perf_event_attr user_attr(uint64_t config)
{
	struct perf_event_attr attr = event_attr_raw(config);

	attr.exclude_kernel = 1;
	return attr;
}

static void test_count(const char *truth, uint64_t config, uint64_t per_round)
{
	struct perf_event_attr attr = user_attr(config);
	int fd = event_open(&attr, THIS_TASK, ANY_CPU);
	uint64_t model = machine_get(truth, 0), counted = event_value(fd);

	loop_run(ROUNDS);
	counted = event_value(fd) - counted;
	model = machine_get(truth, 0) - model;
	close(fd);

	ktap_result(counted - per_round * ROUNDS < SLACK && model - counted < SLACK,
		    "%s: perf %" PRIu64 ", model %" PRIu64 ", loop %" PRIu64,
		    truth, counted, model, per_round * ROUNDS);
}

static void test_all_general_counters(int general)
{
	struct perf_event_attr attr = user_attr(EVENT_BRANCHES);
	struct event_count count;
	int fds[9], running = 0;

	attr.pinned = 1;
	for (int i = 0; i < 9; i++)
		fds[i] = event_open(&attr, THIS_TASK, ANY_CPU);
	loop_run(ROUNDS);
	for (int i = 0; i < 9; i++) {
		running += event_read(fds[i], &count) &&
			   count.value >= LOOP_BRANCHES * ROUNDS;
		close(fds[i]);
	}
	ktap_result(running == general, "%d of 9 pinned events get a counter: %d",
		    general, running);
}

/* How many samples of the loop's load name the load itself, and in all. */
static int sample_loads(int precise, int *total)
{
	struct perf_event_attr attr = user_attr(EVENT_LOADS);
	size_t page = getpagesize();
	struct perf_event_mmap_page *ring;
	struct {
		struct perf_event_header header;
		uint64_t ip;
	} *samples;
	int fd, exact = 0;

	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.precise_ip = precise;
	attr.disabled = 1;
	fd = event_open(&attr, THIS_TASK, ANY_CPU);
	ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		ktap_bail("mmap: %m");

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	loop_run(ROUNDS + PERIOD / 2);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

	samples = (void *)ring + page;
	*total = ring->data_head / sizeof(*samples);
	for (int i = 0; i < *total; i++)
		exact += samples[i].ip == (uintptr_t)loop_load;
	munmap(ring, 2 * page);
	close(fd);
	return exact;
}

static void test_sampling(void)
{
	uint64_t pmis = machine_get("pmi.count", 0);
	int exact, total;

	exact = sample_loads(0, &total);
	pmis = machine_get("pmi.count", 0) - pmis;
	ktap_result(total == 100 && pmis == 100 && !exact,
		    "plain samples take a PMI each and skid: %d, %" PRIu64 ", %d exact",
		    total, pmis, exact);

	machine_set("pmi.skid", 0, LOOP_INSTRUCTIONS - 1);
	exact = sample_loads(0, &total);
	ktap_result(exact == 100, "a PMI one round late stops at the next load: %d", exact);

	machine_set("pmi.skid", 0, 3);
	exact = sample_loads(2, &total);
	ktap_result(exact == 100 && total == 100,
		    "precise samples are exact in spite of skid: %d of %d", exact, total);
	machine_set("pmi.skid", 0, 0);
}

static void test_strictness(void)
{
	static const struct {
		const char *name;
		uint32_t msr;
		uint64_t value;
	} writes[] = {
		{ "a reserved bit of an event select", 0x186, 1ULL << 40 },
		{ "a ninth general counter", 0x38f, 1ULL << 8 },
		{ "a fifth fixed counter", 0x38d, 1ULL << 16 },
		{ "a count wider than 48 bits", 0x4c1, 1ULL << 48 },
		{ "a reserved bit of PEBS_ENABLE", 0x3f1, 1ULL << 63 },
		{ "a DS area that is not canonical", 0x600, 1ULL << 63 },
		{ "a write to GLOBAL_STATUS", 0x38e, 0 },
	};
	int fd;

	if (system("modprobe msr allow_writes=on"))
		ktap_bail("cannot load msr");
	fd = open("/dev/cpu/0/msr", O_RDWR);
	for (size_t i = 0; i < sizeof(writes) / sizeof(*writes); i++)
		ktap_result(pwrite(fd, &writes[i].value, 8, writes[i].msr) < 0 && errno == EIO,
			    "#GP for %s", writes[i].name);
	close(fd);
}

int main(int argc, char **argv)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine");
	cpu_pin(0);
	cpu_take_priority();

	test_count("user.instructions", EVENT_INSTRUCTIONS, LOOP_INSTRUCTIONS);
	test_count("user.cycles", EVENT_CYCLES, 3 * LOOP_INSTRUCTIONS);
	test_count("user.ref_cycles", EVENT_REF, 2 * LOOP_INSTRUCTIONS);
	test_count("user.branches", EVENT_BRANCHES, LOOP_BRANCHES);
	test_count("user.loads", EVENT_LOADS, LOOP_LOADS);
	test_count("user.stores", EVENT_STORES, LOOP_STORES);
	test_all_general_counters(argc > 1 ? atoi(argv[1]) : 8);
	test_sampling();
	test_strictness();
	ktap_finish();
}
