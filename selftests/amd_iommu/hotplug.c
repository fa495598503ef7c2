// SPDX-License-Identifier: GPL-2.0
/* Events follow their IOMMU from CPU to CPU, and lose nothing on the way. */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cpu.h"
#include "iommu_amdvi.h"
#include "sysfs.h"

/* Only CPU 1 can go offline.  With no node known, this IOMMU is there at first. */
#define MOVER	1

/* A single event, and a group of two. */
#define NR_EVENTS	3

static void open_events(int fds[NR_EVENTS])
{
	fds[0] = amdvi_try_open(MOVER, NO_GROUP);
	fds[1] = amdvi_try_open(MOVER, NO_GROUP);
	fds[2] = amdvi_try_open(MOVER, fds[1]);
}

static void test_move(const int *fds, bool online, int owner, uint64_t *total)
{
	uint64_t sent;

	iommu_stream_start(MOVER);
	cpu_set_online(1, online);
	sent = iommu_stream_stop(MOVER);
	*total += sent;

	ktap_result(iommu_equal("cpumask", iommu_pmu_cpu(AMDVI, MOVER), owner) &&
		    (amdvi_is_shared() || iommu_pmu_cpu(AMD_IOMMU, MOVER) == owner),
		    "with CPU 1 %s, the cpumask is %d", online ? "back" : "offline", owner);
	ktap_result(sent && iommu_all_equal(fds, NR_EVENTS, *total),
		    "and none of the %lu transactions meanwhile is lost", sent);
}

static void test_moves(bool has_node)
{
	int fds[NR_EVENTS];
	uint64_t total = 0;

	open_events(fds);
	test_move(fds, false, 0, &total);
	/* With no node, CPU 0 is as good as any. */
	test_move(fds, true, has_node, &total);
	iommu_close_all(fds, NR_EVENTS);
}

static void test_open_and_disabled(void)
{
	int disabled = iommu_open(AMDVI, MOVER), fd;

	ioctl(disabled, PERF_EVENT_IOC_DISABLE, 0);
	cpu_set_online(1, false);
	fd = iommu_open(AMDVI, MOVER);
	cpu_set_online(1, true);
	iommu_send(MOVER, 5);
	ktap_result(iommu_equal("count", iommu_final_value(fd), 5),
		    "an event that is opened while the node has no CPU moves there later");
	ktap_result(iommu_equal("count", iommu_final_value(disabled), 5),
		    "perf enables a disabled event as it moves it, as the manual warns");
}

static void set_node(int n, const char *node)
{
	int err = sysfs_write(node, "/sys/bus/pci/devices/%s/numa_node", iommu_address(n));

	if (err)
		ktap_bail("putting IOMMU %d on node %s: %s", n, node, strerror(-err));
}

/* Each of these three would otherwise be dealt to the other CPU, or not come back. */
static void test_nodes(void)
{
	set_node(MOVER, "1");
	set_node(2, "1");
	set_node(3, "0");
	amdvi_load();
	ktap_result(iommu_pmu_cpu(AMDVI, MOVER) == 1 && iommu_pmu_cpu(AMDVI, 2) == 1 &&
		    iommu_pmu_cpu(AMDVI, 3) == 0, "the cpumask is a CPU of the IOMMU's node");
	test_moves(true);
	test_open_and_disabled();
}

int main(void)
{
	iommu_setup();
	if (machine_get("srat.node_per_cpu", 0)) {
		test_nodes();
	} else {
		amdvi_load();
		if (iommu_pmu_cpu(AMDVI, MOVER) != 1)
			ktap_bail("IOMMU %d is not on CPU 1", MOVER);
		test_moves(false);
	}
	amdvi_finish();
}
