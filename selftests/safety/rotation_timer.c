// SPDX-License-Identifier: GPL-2.0
/*
 * What perf keeps of a PMU once its events have gone.  It needs the debug kernel to see a
 * timer that is freed while it runs.
 */
#include <unistd.h>

#include "iommu_amdvi.h"
#include "pt_trace.h"
#include "sysfs.h"

#define SLOW_ROTATION_MS	"20000"

/* An event that does not fit has started the PMU's timer, which outlasts the rmmod. */
static void test_rotation_timer(const char *pmu, struct perf_event_attr attr, int count)
{
	struct event_count last;
	int fds[IOMMU_MAX_COUNTERS];

	sysfs_write(SLOW_ROTATION_MS, PMU_SYSFS "/%s/perf_event_mux_interval_ms", pmu);
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (int i = 0; i < count; i++)
		fds[i] = event_open(&attr, ANY_TASK, 0);
	usleep(10000);
	ktap_result(event_read(fds[count - 1], &last) && !last.running_ns,
		    "an event of %s waits for its turn", pmu);
	iommu_close_all(fds, count);

	ktap_result(!pmuext_try_unload(), "the module unloads");
	sleep(25);
}

int main(void)
{
	pmuext_require_absent();
	pmuext_load("");
	if (!access(PMU_SYSFS "/amdvi_0", F_OK))
		test_rotation_timer("amdvi_0", iommu_attr(AMDVI, 0), amdvi_counters(0) + 1);
	else
		test_rotation_timer(pt_our_pmu(), pt_attr(pt_our_pmu()), 1);
	ktap_finish();
}
