// SPDX-License-Identifier: GPL-2.0
/* Counts are exact: by source and filter, at each read, and across carries and wraps. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cpu.h"
#include "iommu_amdvi.h"

/* More halves of a count than any one read of ours looks at. */
#define MAX_READS	7
#define BURST		100

static void test_ids_alone(void)
{
	static const struct iommu_filter filters[] = {
		IOMMU_FILTER(FLOW_80_1_0, .devid = 0x80),
		IOMMU_FILTER(FLOW_8080_8001_8005, .devid = 0x8080),
		IOMMU_FILTER(FLOW_80_1_0 | FLOW_81_1_5, .domid = 1),
		IOMMU_FILTER(FLOW_88_2_5, .domid = 2, .pasid = 1, .pasid_mask = 1),
		IOMMU_FILTER(0, .devid = 0x80, .domid = 2),
		IOMMU_FILTER(ALL_FLOWS, .domid = 0),
		{}
	};

	iommu_test_filters(AMDVI, 0, filters);
}

static void test_intervals(void)
{
	int fd = iommu_open(AMDVI, 0);
	bool ok = true;

	for (int i = 1; i <= 10; i++) {
		iommu_send(0, 1000);
		ok &= amdvi_is_exact(fd, 1000 * i) && amdvi_is_exact(fd, 1000 * i);
	}
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	ktap_result(ok && amdvi_is_exact(fd, 10000), "ten intervals of 1000 read as 1000 each");
	close(fd);
}

static void test_controls(void)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, 0);
	int fd;

	attr.disabled = 1;
	fd = event_open(&attr, ANY_TASK, 0);
	for (int i = 0; i < 3; i++) {
		iommu_send(0, 1000);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		iommu_send(0, 1);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	iommu_send(0, 1000);
	ktap_result(amdvi_is_exact(fd, 3), "an event counts only while it is enabled");

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	iommu_send(0, 1000);
	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	iommu_send(0, 5);
	ktap_result(amdvi_is_exact(fd, 5), "a reset forgets what has not been read yet, too");
	close(fd);
}

static void test_any_cpu(void)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, 0);
	int fds[] = { event_open(&attr, ANY_TASK, 0), event_open(&attr, ANY_TASK, 1) };
	bool ok = true;

	for (int cpu = 1; cpu >= 0; cpu--) {
		cpu_pin(cpu);
		iommu_send(0, 10);
		ok &= iommu_all_equal(fds, 2, 20 - 10 * cpu);
	}
	ktap_result(ok, "an event may be opened on any CPU, and read from any");
	iommu_close_all(fds, 2);
}

static void test_wraps(void)
{
	const uint64_t step = IOMMU_WRAP / 16 * 7 + 1;
	int fd = iommu_open(AMDVI, 0);
	uint64_t sent = 0;
	bool ok = true;

	for (int i = 0; i < 5; i++) {
		iommu_send(0, step);
		ok &= amdvi_is_exact(fd, sent += step);
	}
	ktap_result(ok, "reads are exact across wraps");

	for (int i = 0; i < 5; i++) {
		iommu_send(0, step);
		sent += step;
		amdvi_await_look();
	}
	ktap_result(amdvi_is_exact(fd, sent), "so is one read after two wraps, seconds apart");
	close(fd);
}

/* A register that reads 0 may be dead, or may have just wrapped. */
static void test_landing_on_zero(void)
{
	int fd = iommu_open(AMDVI, 0);
	uint64_t sent = IOMMU_WRAP - 3;
	bool ok;

	iommu_send(0, sent);
	ok = amdvi_is_exact(fd, sent);
	for (int i = 0; i < 5; i++) {
		iommu_send(0, 1);
		ok &= amdvi_is_exact(fd, ++sent);
	}
	ktap_result(ok, "a count that wraps one at a time is exact at each step");
	close(fd);
}

/* Brings the count to half a burst short of the next multiple of @boundary. */
static uint64_t approach(int fd, uint64_t boundary)
{
	iommu_send(0, boundary / 2);
	iommu_send(0, boundary - event_value(fd) % boundary - BURST / 2);
	return event_value(fd);
}

static bool survives_carry(uint64_t boundary, bool stop, unsigned int reads, int *hits)
{
	int fd = iommu_open(AMDVI, 0);
	uint64_t before = approach(fd, boundary), during;
	bool ok;

	iommu_send_after(0, reads, BURST);
	if (stop)
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	during = event_value(fd);
	*hits += iommu_finish_sending(0, BURST);

	ok = iommu_equal("before", before, boundary - BURST / 2) &&
	     (during == before || iommu_equal("during", during, before + BURST)) &&
	     amdvi_is_exact(fd, stop ? during : before + BURST);
	close(fd);
	return ok;
}

static void test_carry(const char *what, uint64_t boundary, bool stop)
{
	bool ok = true;
	int hits = 0;

	for (unsigned int reads = 1; reads <= MAX_READS; reads++)
		ok &= survives_carry(boundary, stop, reads, &hits);
	ktap_result(ok && hits >= 2 && hits < MAX_READS, "%s never shows, at any of %d points",
		    what, hits);
}

static void test_all_counters(int n)
{
	int fds[IOMMU_MAX_COUNTERS], count = iommu_fill(AMDVI, n, fds);

	iommu_send(n, 77);
	ktap_result(iommu_equal("counters", count, amdvi_counters(n)) &&
		    iommu_all_equal(fds, count, 77), "amdvi_%d counts on %d counters at once",
		    n, count);
	iommu_close_all(fds, count);
}

/* A mask's bits count only as far as the IOMMU's PASIDs go. */
static void test_wide_pasid(const char *what, struct iommu_terms terms)
{
	struct perf_event_attr attr = iommu_attr_with(AMDVI, 0, terms);
	uint64_t bits = machine_get("iommu.pasid_bits", 0);
	int fd = event_try_open(&attr, ANY_TASK, 0);
	struct iommu_ids ids = { .pasid = terms.pasid };

	if (terms.pasid >> bits) {
		ktap_result(amdvi_refused(fd, EINVAL, "pasid: wider"), "%s is too wide", what);
	} else if (bits > 16 && amdvi_is_shared()) {
		ktap_result(amdvi_refused(fd, EOPNOTSUPP, "pasid_mask"),
			    "%s is more than the built-in driver can set", what);
	} else {
		iommu_send_as(0, IOMMU_TRANSACTIONS, ids, 1);
		ids.pasid ^= 1 << (bits - 1);
		iommu_send_as(0, IOMMU_TRANSACTIONS, ids, 2);
		ktap_result(fd >= 0 && amdvi_is_exact(fd, 1), "%s counts by all %lu bits", what,
			    bits);
		close(fd);
	}
}

int main(void)
{
	iommu_setup();
	amdvi_load();

	iommu_test_separation(AMDVI);
	iommu_test_sources(AMDVI, "vi_");
	iommu_test_masks(AMDVI, 0);
	test_ids_alone();
	test_wide_pasid("pasid=5", IOMMU_TERMS(.pasid = 5));
	test_wide_pasid("pasid=0x10005", IOMMU_TERMS(.pasid = 0x10005));
	test_wide_pasid("pasid_mask=0xfffff", IOMMU_TERMS(.pasid = 5, .pasid_mask = 0xfffff));
	for (int n = 0; n < iommu_count(); n++)
		test_all_counters(n);

	test_intervals();
	test_controls();
	test_any_cpu();
	test_wraps();
	test_landing_on_zero();
	test_carry("a carry during a read", IOMMU_CARRY, false);
	test_carry("a carry during a stop", IOMMU_CARRY, true);
	test_carry("a wrap during a read", IOMMU_WRAP, false);
	amdvi_finish();
}
