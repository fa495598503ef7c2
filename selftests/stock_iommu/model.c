// SPDX-License-Identifier: GPL-2.0
/* The model's counters as the built-in PMU sees them, with each of that driver's faults. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "iommu_checks.h"

static void test_shapes(void)
{
	int fds[IOMMU_MAX_COUNTERS];

	for (int n = 0; n < iommu_count(); n++) {
		int count = iommu_fill(AMD_IOMMU, n, fds);

		iommu_send(n, 77);
		ktap_result(iommu_equal("counters", count, iommu_built_in_counters(n)) &&
			    iommu_equal("running", iommu_get(n, "iommu.running"), count) &&
			    iommu_all_equal(fds, count, 77),
			    "IOMMU %d has %lu banks of %lu, and the driver counts on %d", n,
			    iommu_get(n, "iommu.banks"), iommu_get(n, "iommu.bank_counters"),
			    count);
		iommu_close_all(fds, count);
	}
}

static void test_id_without_mask(void)
{
	static const struct iommu_filter filters[] = {
		IOMMU_FILTER(ALL_FLOWS, .devid = 0x80),
		{}
	};

	iommu_test_filters(AMD_IOMMU, 0, filters);
}

static void test_intervals(void)
{
	int fd = iommu_open(AMD_IOMMU, 0);
	uint64_t last = 0;
	bool ok = true;

	for (int i = 1; i <= 10; i++) {
		uint64_t value;

		iommu_send(0, 1000);
		value = event_value(fd);
		ok &= iommu_equal("interval", value - last, 1000 * i);
		last = value;
	}
	ktap_result(ok && iommu_equal("total", iommu_final_value(fd), 65000),
		    "ten intervals of 1000 read as 1000, 2000 and so on, and 65,000 in all");
}

static void test_power_gating(void)
{
	int fd = iommu_open(AMD_IOMMU, 0);

	iommu_send(0, 1);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	iommu_send(0, 20);
	ktap_result(!iommu_get(0, "iommu.running"), "a stopped counter is powered down");
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	iommu_send(0, 300);
	ktap_result(iommu_equal("count", iommu_final_value(fd), 301),
		    "and counts nothing meanwhile");
}

static void test_dead(void)
{
	int fd = iommu_open(AMD_IOMMU, 0);
	struct event_count count;

	iommu_send(0, 1);
	iommu_set(0, "iommu.dead", 1);
	iommu_send(0, 20);
	ktap_result(event_read(fd, &count) && !count.value && count.running_ns &&
		    count.running_ns == count.enabled_ns,
		    "a dead counter is reported as a plain 0");
	iommu_set(0, "iommu.dead", 0);
	close(fd);
}

static uint64_t count_across_carry(unsigned int reads)
{
	int fd = iommu_open(AMD_IOMMU, 0);
	uint64_t value;

	iommu_send(0, IOMMU_CARRY - 1);
	iommu_send_after(0, reads, 8);
	value = iommu_final_value(fd);
	iommu_finish_sending(0, 8);
	return value;
}

static void test_width(void)
{
	int fd;

	ktap_result(iommu_equal("count", count_across_carry(1), 7),
		    "a carry between the halves of a read loses 2^32");
	ktap_result(iommu_equal("count", count_across_carry(2), IOMMU_CARRY - 1),
		    "one after both halves does no harm");

	fd = iommu_open(AMD_IOMMU, 0);
	iommu_send(0, IOMMU_WRAP - 1);
	ktap_result(iommu_equal("count", iommu_final_value(fd), IOMMU_WRAP - 1),
		    "48 bits count");
	fd = iommu_open(AMD_IOMMU, 0);
	iommu_send(0, IOMMU_WRAP - 1);
	iommu_send(0, 10);
	ktap_result(iommu_equal("count", iommu_final_value(fd), 9), "and then wrap, unnoticed");
}

static uint64_t count_stranger(struct iommu_terms terms)
{
	struct perf_event_attr attr = iommu_attr_with(AMD_IOMMU, 0, terms);
	int fd = event_open(&attr, ANY_TASK, 0);

	iommu_send(0, 1);
	return iommu_final_value(fd);
}

static void test_lock(const char *lock, struct iommu_terms terms)
{
	bool ok;

	/* Leaves the first counter without a filter. */
	close(iommu_open(AMD_IOMMU, 0));
	iommu_set(0, lock, 1);
	ok = count_stranger(terms) == 1;
	iommu_set(0, lock, 2);
	ok &= count_stranger(terms) == 0;
	iommu_set(0, lock, 0);
	ktap_result(ok, "%s keeps that filter from being set, in its bank alone", lock);
}

static void test_stream(void)
{
	int fd = iommu_open(AMD_IOMMU, 0);
	struct event_count count;
	uint64_t sent, ns;

	iommu_stream_start(0);
	usleep(100000);
	sent = iommu_stream_stop(0);
	event_read(fd, &count);
	close(fd);

	ns = sent * IOMMU_STREAM_NS;
	ktap_result(iommu_equal("count", count.value, sent) && ns >= 99000000 &&
		    ns <= count.running_ns, "steady traffic comes at its rate while the CPUs idle");
}

static void test_accesses(void)
{
	uint64_t writes = machine_get("iommu.writes", 0), reads = machine_get("iommu.reads", 0);
	int fd = iommu_open(AMD_IOMMU, 0);

	event_value(fd);
	ktap_result(iommu_equal("writes", machine_get("iommu.writes", 0) - writes, 10) &&
		    iommu_equal("reads", machine_get("iommu.reads", 0) - reads, 2),
		    "a start and a read are the accesses that the driver's source has");
	close(fd);
}

int main(void)
{
	iommu_setup();
	iommu_test_format(AMD_IOMMU);
	iommu_test_separation(AMD_IOMMU);
	iommu_test_sources(AMD_IOMMU, "");
	test_shapes();
	iommu_test_masks(AMD_IOMMU, 0);
	test_id_without_mask();
	test_intervals();
	test_power_gating();
	test_dead();
	test_width();
	test_lock("iommu.lock.device", IOMMU_TERMS(.devid = 1, .devid_mask = 1));
	test_lock("iommu.lock.domain", IOMMU_TERMS(.domid = 1, .domid_mask = 1));
	test_lock("iommu.lock.pasid", IOMMU_TERMS(.pasid = 1, .pasid_mask = 1));
	test_stream();
	test_accesses();
	ktap_finish();
}
