// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "iommu_watch.h"
#include "sysfs.h"
#include "text.h"

static const char *const event_names[IOMMU_COUNTERS] = {
	[IOMMU_TRANSLATIONS] = IOMMU_TRANSLATIONS_EVENT,
	[IOMMU_HITS] = "vi_mem_iommu_tlb_pte_hit",
	[IOMMU_MISSES] = "vi_mem_iommu_tlb_pte_mis",
};

static __noreturn void fail_to_count(const struct iommu_pmu *pmu)
{
	int error = errno;
	const char *reason = NULL;

	if (error == EACCES || error == EPERM)
		text_fail("counting on an IOMMU needs root or CAP_PERFMON");
	/* For any other error, the module's last reason is an older event's. */
	if (error == EBUSY || error == EINVAL || error == EOPNOTSUPP)
		reason = sysfs_read(IOMMU_SYSFS, "last_rejection");
	text_say("cannot count on %s: %s", pmu->name, reason && *reason ? reason : strerror(error));
	if (error == EBUSY && pmu->counters && !strcmp(pmu->mode, "shared"))
		text_say("this takes %d counters, and %s has %u; events can take turns only after a boot with initcall_blacklist=amd_iommu_pc_init",
			 IOMMU_COUNTERS, pmu->name, pmu->counters);
	exit(EXIT_FAILURE);
}

static int open_event(const struct iommu_device *device, const char *event)
{
	const struct iommu_pmu *pmu = device->pmu;
	struct perf_event_attr attr;
	int fd;

	if (pmu_event_parse(&attr, pmu->name, iommu_event_terms(device, event)))
		text_fail("cannot find %s/%s/: %m", pmu->name, event);
	fd = pmu_event_open(&attr, ANY_TASK, strtol(pmu->cpumask, NULL, 10));
	if (fd < 0)
		fail_to_count(pmu);
	return fd;
}

/*
 * They are no group, which would need three counters at once, and whose times
 * would not show that a member's counter is dead.  All are open before the first
 * starts, since in shared mode each open interrupts those that count.
 */
void iommu_watch_start(struct iommu_watch *watch, const struct iommu_device *device)
{
	watch->device = device;
	for (int i = 0; i < IOMMU_COUNTERS; i++)
		watch->events[i] = open_event(device, event_names[i]);
	for (int i = 0; i < IOMMU_COUNTERS; i++)
		pmu_event_enable(watch->events[i]);
}

void iommu_watch_stop(struct iommu_watch *watch)
{
	for (int i = 0; i < IOMMU_COUNTERS; i++)
		pmu_event_disable(watch->events[i]);
	for (int i = 0; i < IOMMU_COUNTERS; i++) {
		if (!pmu_event_read(watch->events[i], &watch->counts[i]))
			watch->counts[i] = (struct pmu_count){};
		close(watch->events[i]);
	}
}
