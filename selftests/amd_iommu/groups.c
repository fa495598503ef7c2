// SPDX-License-Identifier: GPL-2.0
/* Groups in either mode; and in direct mode, taking turns and the PMU's other name. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "iommu_amdvi.h"
#include "slowdown.h"

/* IOMMU 1 has three counters, and is not on the CPU that opens its events. */
#define SMALL			1
#define SMALL_COUNTERS		3
#define TURNS_US		400000

static int open_member(uint64_t source, int leader)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, SMALL);
	int fd;

	attr.config = source;
	attr.disabled = leader == NO_GROUP;
	attr.read_format |= PERF_FORMAT_GROUP;
	fd = event_try_open_in(&attr, ANY_TASK, 0, leader, 0);
	if (fd < 0)
		ktap_bail("a member of a group gave %d", fd);
	return fd;
}

static void send_sources(uint64_t times)
{
	for (int source = 1; source <= SMALL_COUNTERS; source++)
		iommu_send_as(SMALL, source, (struct iommu_ids){}, source * times);
}

static void test_together(void)
{
	struct {
		uint64_t members, enabled_ns, running_ns, values[SMALL_COUNTERS];
	} group;
	int fds[SMALL_COUNTERS];
	bool ok;

	for (int i = 0; i < SMALL_COUNTERS; i++)
		fds[i] = open_member(i + 1, i ? fds[0] : NO_GROUP);
	ktap_result(amdvi_refused(amdvi_try_open(SMALL, fds[0]), EINVAL, "can never fit"),
		    "a group with more events than counters is refused");

	send_sources(1000);
	ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
	send_sources(1);
	ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
	send_sources(1000);

	ok = read(fds[0], &group, sizeof(group)) == sizeof(group) && group.enabled_ns &&
	     iommu_equal("running time", group.running_ns, group.enabled_ns);
	for (int i = 0; i < SMALL_COUNTERS; i++)
		ok &= iommu_equal("count", group.values[i], i + 1);
	ktap_result(ok, "one that fills the counters starts, stops and is read together");
	iommu_close_all(fds, SMALL_COUNTERS);
}

static void test_software(void)
{
	int leader = amdvi_open_dummy(SMALL, NO_GROUP);
	int fds[] = { amdvi_try_open(SMALL, leader), amdvi_try_open(SMALL, leader) };

	iommu_send(SMALL, 5);
	ktap_result(fds[0] >= 0 && fds[1] >= 0 && iommu_all_equal(fds, 2, 5),
		    "a software event may lead a group");
	close(leader);
	iommu_send(SMALL, 5);
	ktap_result(iommu_all_equal(fds, 2, 10), "whose members go on when it is closed");
	iommu_close_all(fds, 2);

	fds[0] = amdvi_try_open(SMALL, NO_GROUP);
	fds[1] = amdvi_open_dummy(SMALL, fds[0]);
	iommu_send(SMALL, 5);
	ktap_result(amdvi_is_exact(fds[0], 5), "or it may follow");
	iommu_close_all(fds, 2);
}

static void test_stranger(const char *what, struct perf_event_attr attr)
{
	int leader = event_open(&attr, ANY_TASK, 0), member;
	bool ok = amdvi_refused(amdvi_try_open(0, leader), EINVAL, "another PMU");

	close(leader);
	leader = iommu_open(AMDVI, 0);
	member = event_try_open_in(&attr, ANY_TASK, 0, leader, 0);
	ktap_result(amdvi_refused(member, EINVAL, "") && ok,
		    "a group with an event of %s is refused, whichever leads", what);
	close(leader);
}

static void test_newcomer(void)
{
	int first = iommu_open(AMDVI, SMALL), second;
	uint64_t missed;

	iommu_stream_start(SMALL);
	second = iommu_open(AMDVI, SMALL);
	close(second);
	missed = iommu_stream_stop(SMALL);
	missed -= iommu_final_value(first);

	ktap_result(missed * IOMMU_STREAM_NS <= (amdvi_is_shared() ? 100000UL * slowdown() : 0),
		    "an event that comes and goes costs another %lu ns of traffic",
		    missed * IOMMU_STREAM_NS);
}

static bool is_near(const char *what, uint64_t value, uint64_t expected, int percent)
{
	return labs((long)(value - expected)) <= (long)expected * percent / 100 ||
	       iommu_equal(what, value, expected);
}

/* Each event runs for @share of @count parts of the time, and counts what came then. */
static bool take_turns(const int *fds, int count, int share)
{
	struct event_count before[IOMMU_MAX_COUNTERS];
	bool ok = true;

	iommu_stream_start(SMALL);
	for (int i = 0; i < count; i++)
		before[i] = amdvi_read(fds[i]);
	usleep(TURNS_US);

	for (int i = 0; i < count; i++) {
		struct event_count now = amdvi_read(fds[i]);
		uint64_t running = now.running_ns - before[i].running_ns;

		ok &= is_near("running time", running,
			      (now.enabled_ns - before[i].enabled_ns) * share / count, 10);
		ok &= is_near("count", now.value - before[i].value, running / IOMMU_STREAM_NS,
			      slowdown());
	}
	iommu_stream_stop(SMALL);
	iommu_close_all(fds, count);
	return ok;
}

static void test_turns(void)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, SMALL);
	int fds[5], pinned;
	uint64_t sent;
	bool ok;

	for (int i = 0; i < 5; i++)
		fds[i] = event_open(&attr, ANY_TASK, i % 2);
	ktap_result(take_turns(fds, 5, 3),
		    "5 events, asked for on both CPUs, take turns on 3 counters with true times");

	for (int i = 0; i < 4; i++)
		fds[i] = amdvi_try_open(SMALL, i % 2 ? fds[i - 1] : NO_GROUP);
	ktap_result(take_turns(fds, 4, 2), "so do two groups of two");

	for (int i = 0; i < 5; i++)
		fds[i] = iommu_open(i % 2 ? AMDVI : AMD_IOMMU, SMALL);
	ktap_result(take_turns(fds, 5, 3), "and events of amdvi_N and amd_iommu_N");

	for (int i = 0; i < 4; i++)
		fds[i] = iommu_open(AMDVI, SMALL);
	attr.pinned = 1;
	pinned = event_open(&attr, ANY_TASK, 0);
	sent = iommu_get(SMALL, "iommu.events");
	ok = take_turns(fds, 4, 2);
	ktap_result(ok && amdvi_is_exact(pinned, iommu_get(SMALL, "iommu.events") - sent),
		    "a pinned event loses nothing while others take turns");
	close(pinned);
}

static void test_alias(void)
{
	int fds[2];

	fds[0] = iommu_open(AMD_IOMMU, SMALL);
	fds[1] = amdvi_try_open(SMALL, fds[0]);
	iommu_send(SMALL, 5);
	ktap_result(fds[1] >= 0 && iommu_all_equal(fds, 2, 5) && iommu_all_equal(fds, 2, 5) &&
		    iommu_pmu_cpu(AMD_IOMMU, SMALL) == iommu_pmu_cpu(AMDVI, SMALL),
		    "amd_iommu_N is exact, has the same cpumask, and shares a group with amdvi_N");
	iommu_close_all(fds, 2);

	iommu_test_format(AMD_IOMMU);
	iommu_test_separation(AMD_IOMMU);
	iommu_test_sources(AMD_IOMMU, "");
}

int main(void)
{
	iommu_setup();
	amdvi_load();

	test_together();
	test_software();
	test_stranger("another IOMMU", iommu_attr(AMDVI, SMALL));
	test_stranger("the CPU", event_attr_raw(EVENT_INSTRUCTIONS));
	test_newcomer();
	if (!amdvi_is_shared()) {
		test_turns();
		test_alias();
	}
	amdvi_finish();
}
