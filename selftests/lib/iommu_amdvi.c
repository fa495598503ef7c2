// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "iommu_amdvi.h"
#include "sysfs.h"

/* The period is a second, and the kernel may put a timer off by an eighth. */
#define LOOK_US		1300000

static bool shared;

static const char *feature_file(const char *name)
{
	static char text[512];

	return sysfs_must_read(text, sizeof(text), PMUEXT_SYSFS "/amd_iommu/%s", name);
}

const char *amdvi_try_load(void)
{
	shared = iommu_pmu_exists(AMD_IOMMU, 0);
	/* The other features would only make it slower. */
	pmuext_load("pebs_guest=0 intel_pt=0 freeze_smi=0");
	return feature_file("status");
}

void amdvi_load(void)
{
	const char *status = amdvi_try_load();

	if (strcmp(status, "active"))
		ktap_bail("amd_iommu: %s", status);
}

bool amdvi_is_shared(void)
{
	return shared;
}

int amdvi_counters(int n)
{
	return shared ? iommu_built_in_counters(n) : iommu_counters(n);
}

void amdvi_await_look(void)
{
	usleep(LOOK_US);
}

int amdvi_try_open(int n, int group)
{
	struct perf_event_attr attr = iommu_attr(AMDVI, n);

	return event_try_open_in(&attr, ANY_TASK, iommu_pmu_cpu(AMDVI, n), group, 0);
}

int amdvi_open_dummy(int n, int group)
{
	struct perf_event_attr attr = event_attr_raw(PERF_COUNT_SW_DUMMY);
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	fd = event_try_open_in(&attr, ANY_TASK, iommu_pmu_cpu(AMDVI, n), group, 0);
	if (fd < 0)
		ktap_bail("a software event: %s", strerror(-fd));
	return fd;
}

bool amdvi_refused(int result, int error, const char *reason)
{
	const char *text = feature_file("last_rejection");

	if (result == -error && strstr(text, reason))
		return true;
	ktap_diag("the open gave %d, and the last rejection is '%s'", result, text);
	if (result >= 0)
		close(result);
	return false;
}

struct event_count amdvi_read(int fd)
{
	struct event_count count;

	if (!event_read(fd, &count))
		ktap_bail("an event is in its error state");
	return count;
}

bool amdvi_is_exact(int fd, uint64_t expected)
{
	struct event_count count = amdvi_read(fd);

	return iommu_equal("count", count.value, expected) && count.enabled_ns &&
	       iommu_equal("running time", count.running_ns, count.enabled_ns);
}

void amdvi_finish(void)
{
	uint64_t running = 0;

	for (int n = 0; n < iommu_count(); n++)
		running += iommu_get(n, "iommu.running");
	ktap_result(iommu_equal("running counters", running, 0) &&
		    iommu_equal("rmmod", pmuext_try_unload(), 0),
		    "in the end no counter runs, and the module unloads");
	ktap_finish();
}
