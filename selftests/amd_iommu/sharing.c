// SPDX-License-Identifier: GPL-2.0
/* Shared mode: our events and those of the built-in PMU, on the same counters. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cpu.h"
#include "iommu_amdvi.h"

#define BURST		100
#define CHURN_ROUNDS	20

/* The built-in driver restarts each of its counters to take this in. */
static int open_pinned_built_in(int n, bool disabled)
{
	struct perf_event_attr attr = iommu_attr(AMD_IOMMU, n);

	attr.pinned = 1;
	attr.disabled = disabled;
	return event_open(&attr, ANY_TASK, 0);
}

static void test_side_by_side(int n)
{
	int older = iommu_open(AMD_IOMMU, n), ours, younger;
	bool ok;

	iommu_send(n, 1);
	ours = iommu_open(AMDVI, n);
	iommu_send(n, 20);
	ok = amdvi_is_exact(ours, 20);
	younger = open_pinned_built_in(n, false);
	iommu_send(n, 300);
	ok &= amdvi_is_exact(ours, 320) && iommu_equal("older", iommu_final_value(older), 321);
	iommu_send(n, 4000);
	ok &= iommu_equal("ours", iommu_final_value(ours), 4320);
	iommu_send(n, 50000);
	ktap_result(ok && iommu_equal("younger", iommu_final_value(younger), 54300),
		    "on IOMMU %d, ours and the built-in's come and go with no effect on the other",
		    n);
}

static void test_new_counter(void)
{
	struct perf_event_attr attr = iommu_attr_with(AMDVI, 0, IOMMU_TERMS(.devid = 0x80));
	int first = open_pinned_built_in(0, false), ours = event_open(&attr, ANY_TASK, 0);
	const struct iommu_ids device = { .device = 0x80 };

	iommu_send_as(0, IOMMU_TRANSACTIONS, device, 1);
	close(first);
	first = open_pinned_built_in(0, false);
	iommu_send_as(0, IOMMU_TRANSACTIONS, device, 20);
	iommu_send(0, 300);
	ktap_result(amdvi_is_exact(ours, 21), "ours follows when it is moved to another counter");
	close(first);
	close(ours);
}

static bool is_busy(int n)
{
	return amdvi_refused(amdvi_try_open(n, NO_GROUP), EBUSY, "no counter is free");
}

static void test_full_of_ours(void)
{
	int fds[IOMMU_MAX_COUNTERS], count = iommu_fill(AMDVI, 0, fds), built_in;
	bool ok = true;

	ktap_result(is_busy(0), "with every counter ours, one more event gives EBUSY");
	ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
	ktap_result(is_busy(0), "a disabled event keeps its counter");

	/* The workers cannot run on this CPU meanwhile. */
	cpu_take_priority();
	for (int i = 0; i < count; i++) {
		close(fds[i]);
		ok &= iommu_equal("running", iommu_get(0, "iommu.running"), count - 1);
		fds[i] = iommu_open(AMDVI, 0);
		iommu_send(0, 3);
		ok &= amdvi_is_exact(fds[i], 3);
	}
	ktap_result(ok, "a counter is free when close() returns, and counts when an open does");

	close(fds[--count]);
	built_in = iommu_open(AMD_IOMMU, 0);
	iommu_send(0, 7);
	ktap_result(iommu_equal("count", iommu_final_value(built_in), 7),
		    "the built-in PMU can have it, too");
	iommu_close_all(fds, count);
}

static void test_full_of_theirs(void)
{
	int fds[IOMMU_MAX_COUNTERS], count = amdvi_counters(0);
	bool ok;

	for (int i = 0; i < count; i++)
		fds[i] = iommu_open(AMD_IOMMU, 0);
	ok = is_busy(0);
	iommu_send(0, 7);
	for (int i = 0; i < count; i++)
		ok &= amdvi_is_exact(fds[i], 7);
	ktap_result(ok, "with every counter the built-in's, ours gives EBUSY and displaces none");
	iommu_close_all(fds, count);
}

static void test_refused_member(void)
{
	int leader = iommu_open(AMDVI, 0);
	struct perf_event_attr attr = iommu_attr(AMDVI, 0);

	/* perf compares the clocks of a group only after the PMU has accepted the event. */
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	ktap_result(event_try_open_in(&attr, ANY_TASK, 0, leader, 0) == -EINVAL &&
		    iommu_equal("running", iommu_get(0, "iommu.running"), 1),
		    "an event that perf goes on to refuse keeps no counter");
	close(leader);
}

static void test_eviction(void)
{
	int older = open_pinned_built_in(0, true), fds[IOMMU_MAX_COUNTERS];
	int count = iommu_fill(AMDVI, 0, fds), last = fds[count - 1];
	struct event_count before, after;

	iommu_send(0, 1);
	before = amdvi_read(last);
	ioctl(older, PERF_EVENT_IOC_ENABLE, 0);
	iommu_send(0, 20);
	usleep(10000);
	after = amdvi_read(last);
	ktap_result(iommu_equal("count", after.value, 1) &&
		    iommu_equal("running time", after.running_ns, before.running_ns) &&
		    after.enabled_ns > before.enabled_ns,
		    "an event whose counter an older pinned one takes is enabled, but not running");
	ktap_result(iommu_all_equal(fds, count - 1, 21) &&
		    iommu_equal("older", iommu_final_value(older), 20), "the others are exact");

	amdvi_await_look();
	iommu_send(0, 300);
	ktap_result(iommu_equal("count", event_value(last), 301), "it counts again once one is free");
	iommu_close_all(fds, count);
}

/* A carry comes between the halves of the read with which the built-in driver stops. */
static uint64_t count_across_torn_stop(int fd, bool look)
{
	iommu_send(0, IOMMU_CARRY - BURST / 2);
	if (look)
		event_value(fd);
	iommu_send_after(0, 1, BURST);
	close(open_pinned_built_in(0, false));
	if (!iommu_finish_sending(0, BURST))
		ktap_bail("the built-in driver did not stop its counter");
	return iommu_final_value(fd);
}

static void test_torn_stop(void)
{
	uint64_t theirs = count_across_torn_stop(open_pinned_built_in(0, false), false);
	uint64_t ours = count_across_torn_stop(iommu_open(AMDVI, 0), true);

	ktap_result(iommu_equal("built-in", theirs, BURST / 2) &&
		    iommu_equal("ours", ours, IOMMU_CARRY + BURST / 2),
		    "a torn stop of the built-in driver is repaired: it has %lu, and we have %lu",
		    theirs, ours);
}

static void test_wrap_with_stops(void)
{
	int fd = iommu_open(AMDVI, 0);
	bool ok = true;

	for (int i = 1; i <= 4; i++) {
		iommu_send(0, IOMMU_WRAP / 2 + 1);
		close(open_pinned_built_in(0, false));
		ok &= amdvi_is_exact(fd, i * (IOMMU_WRAP / 2 + 1));
	}
	ktap_result(ok, "what the built-in driver collects at its stops may pass 48 bits");
	close(fd);
}

/* Its times may differ by what passed before its open returned. */
static bool is_running(int fd)
{
	struct event_count before = amdvi_read(fd), after = amdvi_read(fd);

	return iommu_equal("running time", after.running_ns - before.running_ns,
			   after.enabled_ns - before.enabled_ns);
}

/* A member is opened under the mutex that the making of any backing event needs. */
static bool churn_groups(int cpu)
{
	bool ok = true;

	cpu_pin(cpu);
	for (int i = 0; i < CHURN_ROUNDS; i++) {
		int fds[2];

		fds[0] = amdvi_try_open(0, NO_GROUP);
		fds[1] = amdvi_try_open(0, fds[0]);
		ok &= fds[0] >= 0 && fds[1] >= 0 && is_running(fds[1]);
		iommu_close_all(fds, 2);
	}
	return ok;
}

static void test_churn(void)
{
	pid_t child = fork();
	int status;
	bool ok;

	if (!child)
		exit(!churn_groups(1));
	ok = churn_groups(0);
	ktap_result(waitpid(child, &status, 0) == child && !status && ok,
		    "two CPUs open and close groups at once");
}

/* IOMMU 1 is read on CPU 1, while its counter is stopped and started on CPU 0. */
static void test_read_during_restarts(void)
{
	int fd = iommu_open(AMDVI, 1), status, reads = 0;
	bool ok = true;
	pid_t child;

	child = fork();
	if (!child) {
		for (int i = 0; i < 5 * CHURN_ROUNDS; i++)
			close(open_pinned_built_in(1, false));
		exit(0);
	}

	cpu_pin(1);
	iommu_send(1, 1000);
	for (uint64_t last = 0; ok && !waitpid(child, &status, WNOHANG); reads++) {
		struct event_count now = amdvi_read(fd);

		/* What comes between a stop and a start is counted by nobody. */
		ok = now.value == last || now.value == last + 1000 ||
		     iommu_equal("count", now.value, last + 1000);
		ok &= iommu_equal("running time", now.running_ns, now.enabled_ns);
		last = now.value;
		iommu_send(1, 1000);
	}
	if (!ok)
		waitpid(child, &status, 0);
	cpu_pin(0);
	ktap_result(ok && !status && event_value(fd) > reads * 1000UL / 2,
		    "none of %d reads during restarts counts twice or goes back", reads);
	close(fd);
}

int main(void)
{
	iommu_setup();
	amdvi_load();
	if (!amdvi_is_shared())
		ktap_skip_all("needs the built-in PMU");

	test_side_by_side(0);
	test_side_by_side(1);
	test_new_counter();
	test_full_of_theirs();
	test_refused_member();
	test_eviction();
	test_torn_stop();
	test_wrap_with_stops();
	test_churn();
	test_read_during_restarts();
	test_full_of_ours();
	amdvi_finish();
}
