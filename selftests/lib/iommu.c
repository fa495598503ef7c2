// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cpu.h"
#include "iommu.h"
#include "module.h"
#include "sysfs.h"

#define NS_PER_TICK		5
#define FIRST_IOMMU_SLOT	0x0f

static uint64_t sent_before_stream;

void iommu_setup(void)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine's IOMMUs");
	pmuext_require_absent();
	cpu_pin(0);
}

int iommu_count(void)
{
	return machine_get("iommu.count", 0);
}

const char *iommu_address(int n)
{
	static char address[32];

	snprintf(address, sizeof(address), "0000:00:%02x.0", FIRST_IOMMU_SLOT - n);
	return address;
}

uint64_t iommu_get(int n, const char *name)
{
	machine_set("iommu.select", 0, n);
	return machine_get(name, 0);
}

void iommu_set(int n, const char *name, uint64_t value)
{
	machine_set("iommu.select", 0, n);
	machine_set(name, 0, value);
}

int iommu_counters(int n)
{
	return iommu_get(n, "iommu.banks") * iommu_get(n, "iommu.bank_counters");
}

/* Its bitmap has 64 bits, and takes a bank to have 4 counters. */
int iommu_built_in_counters(int n)
{
	uint64_t bank = (1ULL << iommu_get(n, "iommu.bank_counters")) - 1, used = 0;

	for (uint64_t i = 0; i < iommu_get(n, "iommu.banks"); i++)
		used |= bank << 4 * i % 64;
	return __builtin_popcountll(used);
}

bool iommu_equal(const char *what, uint64_t value, uint64_t expected)
{
	if (value != expected)
		ktap_diag("%s: %" PRId64 " (%#" PRIx64 "), not %" PRId64 " (%#" PRIx64 ")",
			  what, value, value, expected, expected);
	return value == expected;
}

const char *iommu_pmu_name(const char *family, int n)
{
	static char name[32];

	snprintf(name, sizeof(name), "%s_%d", family, n);
	return name;
}

bool iommu_pmu_exists(const char *family, int n)
{
	char type[16];

	return !sysfs_read(type, sizeof(type), PMU_SYSFS "/%s/type", iommu_pmu_name(family, n));
}

const char *iommu_pmu_file(const char *family, int n, const char *name)
{
	const char *pmu = iommu_pmu_name(family, n);
	static char text[1024];

	return sysfs_must_read(text, sizeof(text), PMU_SYSFS "/%s/%s", pmu, name);
}

bool iommu_file_is(const char *family, int n, const char *name, const char *expected)
{
	const char *text = iommu_pmu_file(family, n, name);

	if (!strcmp(text, expected))
		return true;
	ktap_diag("%s_%d/%s is '%s', not '%s'", family, n, name, text, expected);
	return false;
}

int iommu_pmu_cpu(const char *family, int n)
{
	const char *mask = iommu_pmu_file(family, n, "cpumask");
	char *end;
	int cpu = strtol(mask, &end, 10);

	if (end == mask || *end)
		ktap_bail("the cpumask of %s_%d is '%s', not one CPU", family, n, mask);
	return cpu;
}

struct perf_event_attr iommu_attr(const char *family, int n)
{
	struct perf_event_attr attr = event_attr_of(iommu_pmu_name(family, n));

	attr.config = IOMMU_TRANSACTIONS;
	return attr;
}

int iommu_open(const char *family, int n)
{
	struct perf_event_attr attr = iommu_attr(family, n);

	return event_open(&attr, ANY_TASK, 0);
}

int iommu_fill(const char *family, int n, int fds[IOMMU_MAX_COUNTERS])
{
	struct perf_event_attr attr = iommu_attr(family, n);
	struct event_count unused;

	attr.pinned = 1;
	for (int i = 0; i < IOMMU_MAX_COUNTERS; i++) {
		fds[i] = event_try_open(&attr, ANY_TASK, 0);
		if (fds[i] < 0)
			return i;
		if (!event_read(fds[i], &unused)) {
			close(fds[i]);
			return i;
		}
	}
	ktap_bail("%s_%d has no end of counters", family, n);
}

bool iommu_all_equal(const int *fds, int count, uint64_t expected)
{
	bool ok = count > 0;

	for (int i = 0; i < count; i++)
		ok &= iommu_equal("count", event_value(fds[i]), expected);
	return ok;
}

uint64_t iommu_final_value(int fd)
{
	uint64_t value;

	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	value = event_value(fd);
	close(fd);
	return value;
}

void iommu_close_all(const int *fds, int count)
{
	for (int i = 0; i < count; i++)
		close(fds[i]);
}

static void describe_traffic(uint64_t source, struct iommu_ids ids)
{
	machine_set("dma.source", 0, source);
	machine_set("dma.device", 0, ids.device);
	machine_set("dma.domain", 0, ids.domain);
	machine_set("dma.pasid", 0, ids.pasid);
}

void iommu_send_as(int n, uint64_t source, struct iommu_ids ids, uint64_t count)
{
	describe_traffic(source, ids);
	iommu_set(n, "dma.count", count);
	describe_traffic(IOMMU_TRANSACTIONS, (struct iommu_ids){});
}

void iommu_send(int n, uint64_t count)
{
	iommu_set(n, "dma.count", count);
}

void iommu_stream_start(int n)
{
	sent_before_stream = iommu_get(n, "iommu.events");
	iommu_set(n, "dma.period", IOMMU_STREAM_NS / NS_PER_TICK);
}

uint64_t iommu_stream_stop(int n)
{
	iommu_set(n, "dma.period", 0);
	return iommu_get(n, "iommu.events") - sent_before_stream;
}

void iommu_send_after(int n, unsigned int reads, uint64_t count)
{
	/* The model's last amount would go again, if a read came between the next two. */
	iommu_send(n, 0);
	machine_set("dma.after_reads", 0, reads);
	iommu_send(n, count);
}

bool iommu_finish_sending(int n, uint64_t count)
{
	if (!machine_get("dma.after_reads", 0))
		return true;

	machine_set("dma.after_reads", 0, 0);
	iommu_send(n, count);
	return false;
}
