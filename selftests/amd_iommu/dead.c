// SPDX-License-Identifier: GPL-2.0
/* A counter that does not count has no running time, and is set up again. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "iommu_amdvi.h"
#include "smi.h"

#define PAUSE_US	20000
#define DEVICE		0x80

/* With a filter, so that a counter that comes back without it shows. */
static int open_filtered(int n)
{
	struct perf_event_attr attr = iommu_attr_with(AMDVI, n, IOMMU_TERMS(.devid = DEVICE));

	return event_open(&attr, ANY_TASK, 0);
}

static void send_and_pause(int n, uint64_t count)
{
	iommu_send_as(n, IOMMU_TRANSACTIONS, (struct iommu_ids){ .device = DEVICE }, count);
	iommu_send(n, 1000000);
	usleep(PAUSE_US);
}

static uint64_t dead_us(struct event_count count)
{
	return (count.enabled_ns - count.running_ns) / 1000;
}

static bool counts_again(int n, int fd)
{
	struct event_count before = amdvi_read(fd), after;

	send_and_pause(n, 7);
	after = amdvi_read(fd);
	return iommu_equal("count", after.value - before.value, 7) &&
	       iommu_equal("running time", after.running_ns - before.running_ns,
			   after.enabled_ns - before.enabled_ns);
}

static void test_from_start(bool stop)
{
	struct event_count count;
	int fd;

	iommu_set(0, "iommu.dead", 1);
	fd = open_filtered(0);
	send_and_pause(0, 100);
	if (stop)
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	count = amdvi_read(fd);
	ktap_result(iommu_equal("count", count.value, 0) &&
		    iommu_equal("running time", count.running_ns, 0) && dead_us(count) >= PAUSE_US,
		    "a counter that is dead from the start has not run, when read %s",
		    stop ? "after its stop" : "as it goes");

	iommu_set(0, "iommu.dead", 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	amdvi_await_look();
	ktap_result(counts_again(0, fd), "it counts once it has power");
	close(fd);
}

static void test_mid_run(void)
{
	int fd = open_filtered(1);
	struct event_count before, after;

	send_and_pause(1, 10);
	before = amdvi_read(fd);
	iommu_set(1, "iommu.dead", 1);
	send_and_pause(1, 100);
	after = amdvi_read(fd);
	ktap_result(!dead_us(before) && iommu_equal("count", after.value, 10) &&
		    iommu_equal("running time", after.running_ns, before.running_ns) &&
		    dead_us(after) >= PAUSE_US, "one that dies keeps its count, and stops running");

	iommu_set(1, "iommu.dead", 0);
	amdvi_await_look();
	ktap_result(iommu_equal("count", event_value(fd), 10) && counts_again(1, fd),
		    "it comes back with its filter, and with nothing added");
	close(fd);
}

static void test_unread(void)
{
	int fd = open_filtered(0);
	struct event_count count;

	iommu_set(0, "iommu.dead", 1);
	amdvi_await_look();
	iommu_set(0, "iommu.dead", 0);
	amdvi_await_look();
	send_and_pause(0, 10);
	count = amdvi_read(fd);
	ktap_result(iommu_equal("count", count.value, 10) && count.running_ns &&
		    dead_us(count) >= 1000000,
		    "a death between two reads is noticed and mended: dead for %lu of %lu ms",
		    dead_us(count) / 1000, count.enabled_ns / 1000000);
	close(fd);
}

static void test_group(bool software_leader)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, 0);
	struct {
		uint64_t members, enabled_ns, running_ns, values[2];
	} group;
	int fds[2];

	attr.read_format |= PERF_FORMAT_GROUP;
	fds[0] = software_leader ? amdvi_open_dummy(0, NO_GROUP) : iommu_open(AMDVI, 0);
	fds[1] = event_try_open_in(&attr, ANY_TASK, 0, fds[0], 0);
	iommu_set(0, "iommu.dead", 1);
	send_and_pause(0, 100);
	ktap_result(read(fds[1], &group, sizeof(group)) == sizeof(group) && !group.values[1] &&
		    group.enabled_ns - group.running_ns >= PAUSE_US * 1000,
		    "dead time shows in the times of a group that %s leads",
		    software_leader ? "a software event" : "one of ours");
	iommu_set(0, "iommu.dead", 0);
	iommu_close_all(fds, 2);
}

static void test_first_of_two(void)
{
	int fds[2];

	iommu_set(0, "iommu.dead", 1);
	fds[0] = open_filtered(0);
	fds[1] = open_filtered(0);
	send_and_pause(0, 100);
	ktap_result(iommu_equal("running time", amdvi_read(fds[0]).running_ns, 0),
		    "a second event does not make the first seem to have run");
	iommu_set(0, "iommu.dead", 0);
	iommu_close_all(fds, 2);
}

static void test_taking_turns(void)
{
	int fds[IOMMU_MAX_COUNTERS], count = amdvi_counters(1) + 2;
	bool ok = true;

	iommu_set(1, "iommu.dead", 1);
	for (int i = 0; i < count; i++)
		fds[i] = open_filtered(1);
	send_and_pause(1, 100);
	usleep(10 * PAUSE_US);
	for (int i = 0; i < count; i++)
		ok &= iommu_equal("running time", amdvi_read(fds[i]).running_ns, 0);
	ktap_result(ok, "events that take turns on dead counters have not run");
	iommu_set(1, "iommu.dead", 0);
	iommu_close_all(fds, count);
}

static void test_suspend(void)
{
	int fds[] = { open_filtered(0), open_filtered(1) };

	for (int n = 0; n < 2; n++) {
		send_and_pause(n, 10);
		event_value(fds[n]);
	}
	smi_suspend();
	amdvi_await_look();

	for (int n = 0; n < 2; n++) {
		struct event_count count = amdvi_read(fds[n]);

		ktap_result(iommu_equal("count", count.value, 10) && dead_us(count),
			    "a suspend leaves amdvi_%d its count, and %lu ms of dead time", n,
			    dead_us(count) / 1000);
		ktap_result(counts_again(n, fds[n]), "and then it counts again, with its filter");
	}
	iommu_close_all(fds, 2);
}

int main(void)
{
	iommu_setup();
	amdvi_load();

	test_from_start(false);
	test_from_start(true);
	test_mid_run();
	test_unread();
	test_group(false);
	test_group(true);
	test_first_of_two();
	if (!amdvi_is_shared())
		test_taking_turns();
	test_suspend();
	amdvi_finish();
}
