// SPDX-License-Identifier: GPL-2.0
/* The PMUs' files, which events they accept, and the reason for each refusal. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cgroup.h"
#include "iommu_amdvi.h"
#include "sysfs.h"
#include "user.h"

/* The model's table gives the third function of each of these the ID of the first. */
#define FIRST_ENDPOINT_SLOT	0x10
#define ALIASED_FUNCTION	2

static size_t count_files(const char *pattern)
{
	glob_t files = {};
	size_t count = glob(pattern, 0, NULL, &files) ? 0 : files.gl_pathc;

	globfree(&files);
	return count;
}

/* What the devices file should hold, going by the kernel's own list. */
static void list_devices(int n, FILE *list)
{
	char pattern[64];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "/sys/class/iommu/ivhd%d/devices/*", n);
	if (glob(pattern, 0, NULL, &files))
		ktap_bail("nothing matches %s", pattern);

	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *address = basename(files.gl_pathv[i]);
		unsigned int slot, function;

		if (sscanf(address, "0000:00:%x.%x", &slot, &function) != 2)
			ktap_bail("the model has no device %s", address);
		if (slot >= FIRST_ENDPOINT_SLOT && function == ALIASED_FUNCTION)
			function = 0;
		fprintf(list, "%s%s 0x%04x", i ? "\n" : "", address, slot << 3 | function);
	}
	globfree(&files);
}

static void test_devices(int n)
{
	char expected[1024];
	FILE *list = fmemopen(expected, sizeof(expected), "w");

	list_devices(n, list);
	fclose(list);
	ktap_result(iommu_file_is(AMDVI, n, "devices", expected),
		    "amdvi_%d has the devices of ivhd%d, each with its devid", n, n);
}

static bool has_counters(int n, int count)
{
	return iommu_equal("counters", atoi(iommu_pmu_file(AMDVI, n, "counters")), count);
}

static void test_files(int n)
{
	const char *mode = amdvi_is_shared() ? "shared" : "direct";

	ktap_result(iommu_file_is(AMDVI, n, "mode", mode) &&
		    iommu_file_is(AMDVI, n, "pci_address", iommu_address(n)) &&
		    has_counters(n, amdvi_counters(n)),
		    "amdvi_%d is %s, at %s, with %d counters", n, mode, iommu_address(n),
		    amdvi_counters(n));
}

static void test_owners(void)
{
	char isolated[16];
	bool ok = true;

	sysfs_read(isolated, sizeof(isolated), "/sys/devices/system/cpu/isolated");
	for (int n = 0; n < iommu_count(); n++) {
		ok &= iommu_equal("cpumask", iommu_pmu_cpu(AMDVI, n),
				  *isolated ? !atoi(isolated) : n % 2);
	}
	ktap_result(ok, "the IOMMUs are dealt out among the CPUs; isolated: '%s'", isolated);
}

static void test_names(void)
{
	ktap_result(count_files(PMU_SYSFS "/amdvi_0/events/*") == IOMMU_NR_SOURCES &&
		    count_files(PMU_SYSFS "/amdvi_0/events/vi_*") == IOMMU_NR_SOURCES,
		    "each event's name starts with vi_");
	ktap_result(count_files(PMU_SYSFS "/*/events/mem_trans_total") == (size_t)iommu_count(),
		    "a name of the built-in PMU is on one PMU for each IOMMU");
}

#define CHECK_FIELD(field, value, reason) do {					\
	struct perf_event_attr attr = iommu_attr(AMDVI, 0);			\
										\
	attr.field = (value);							\
	ktap_result(amdvi_refused(event_try_open(&attr, ANY_TASK, 0), EINVAL, reason), \
		    #field "=" #value " is refused: '%s'", reason);		\
} while (0)

static void test_bad_events(void)
{
	CHECK_FIELD(config, 0, "csource: unknown");
	CHECK_FIELD(config, 5 | 1ULL << 60, "reserved");
	CHECK_FIELD(config, 0x19, "csource: unknown");
	CHECK_FIELD(config1, 1ULL << 52, "reserved");
	CHECK_FIELD(sample_period, 1000, "sampling");
	CHECK_FIELD(config2, 1, "reserved");

	/* perf refuses these itself, and so they have no reason. */
	CHECK_FIELD(exclude_user, 1, "");
	CHECK_FIELD(exclude_kernel, 1, "");
	CHECK_FIELD(exclude_hv, 1, "");
	CHECK_FIELD(exclude_idle, 1, "");
	CHECK_FIELD(exclude_host, 1, "");
	CHECK_FIELD(exclude_guest, 1, "");
}

static void test_bad_targets(void)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, 0);
	int cgroup = cgroup_create();

	ktap_result(amdvi_refused(event_try_open(&attr, THIS_TASK, ANY_CPU), EINVAL, "task") &&
		    amdvi_refused(event_try_open(&attr, THIS_TASK, 0), EINVAL, "task"),
		    "an event of a task is refused");
	ktap_result(amdvi_refused(event_try_open_in(&attr, cgroup, 0, NO_GROUP,
						    PERF_FLAG_PID_CGROUP), EINVAL, ""),
		    "so is one of a cgroup");
	cgroup_destroy(cgroup);

	user_drop_privilege();
	ktap_result(amdvi_refused(event_try_open(&attr, ANY_TASK, 0), EACCES, ""),
		    "and one of a user without privilege");
	user_regain_privilege();
}

static bool fills(int expected)
{
	int fds[IOMMU_MAX_COUNTERS], count = iommu_fill(AMDVI, 0, fds);
	bool ok;

	iommu_send(0, 9);
	ok = iommu_equal("counters in use", count, expected) && iommu_all_equal(fds, count, 9);
	iommu_close_all(fds, count);
	return ok;
}

static bool filters(void)
{
	struct perf_event_attr attr =
		iommu_attr_with(AMDVI, 0, IOMMU_TERMS(.devid = 1, .domid = 1, .pasid = 1,
						      .pasid_mask = 1));
	int fd = event_open(&attr, ANY_TASK, 0);

	for (int i = 0; i < 8; i++) {
		iommu_send_as(0, IOMMU_TRANSACTIONS,
			      (struct iommu_ids){ i & 1, i >> 1 & 1, i >> 2 }, 1 << i);
	}
	return iommu_equal("count", iommu_final_value(fd), 1 << 7);
}

/* IOMMU 0 has two banks of four. */
static void test_lock(const char *lock)
{
	iommu_set(0, lock, 3);
	ktap_result(amdvi_refused(amdvi_try_open(0, NO_GROUP), EBUSY, "every bank") &&
		    has_counters(0, 0), "%s on every bank gives EBUSY, and the reason", lock);

	iommu_set(0, lock, 2);
	ktap_result(has_counters(0, 4) && fills(4), "on the second, it leaves the first");

	iommu_set(0, lock, 1);
	if (amdvi_is_shared())
		ktap_result(amdvi_refused(amdvi_try_open(0, NO_GROUP), EBUSY, "in a locked bank"),
			    "on the first, it gives EBUSY: the built-in driver would use that");
	else
		ktap_result(filters() && fills(4), "on the first, it leaves the second");
	iommu_set(0, lock, 0);
}

static void test_stray(void)
{
	int leader = amdvi_try_open(0, NO_GROUP), stray = amdvi_open_dummy(0, leader);

	close(leader);
	amdvi_await_look();
	ktap_result(pmuext_try_unload() == -EAGAIN,
		    "a software event that outlives a group of ours keeps the module");
	close(stray);
	amdvi_await_look();
}

static void test_unload(void)
{
	int fd = iommu_open(AMD_IOMMU, 0);

	if (!amdvi_is_shared())
		ktap_result(pmuext_try_unload() == -EAGAIN, "an event of the alias keeps the module");
	close(fd);

	fd = iommu_open(AMDVI, 0);
	ktap_result(pmuext_try_unload() == -EAGAIN, "an open event keeps the module");
	close(fd);

	pmuext_unload();
	ktap_result(!iommu_pmu_exists(AMDVI, 0) &&
		    iommu_pmu_exists(AMD_IOMMU, 0) == amdvi_is_shared(),
		    "rmmod just after a close takes our PMUs away, and only those");

	/* A worker that had been left behind would now run code that has gone. */
	amdvi_await_look();
	amdvi_load();
	ktap_result(fills(amdvi_counters(0)), "after another load, every counter counts");
}

int main(void)
{
	uint64_t writes;

	iommu_setup();
	writes = machine_get("iommu.writes", 0);
	amdvi_load();
	ktap_result(machine_get("iommu.writes", 0) == writes, "the load writes no counter");

	iommu_test_format(AMDVI);
	for (int n = 0; n < iommu_count(); n++) {
		test_files(n);
		test_devices(n);
	}
	test_owners();
	test_names();
	test_bad_events();
	test_bad_targets();
	test_lock("iommu.lock.device");
	test_lock("iommu.lock.domain");
	test_lock("iommu.lock.pasid");
	test_stray();
	test_unload();
	amdvi_finish();
}
