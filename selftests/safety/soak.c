// SPDX-License-Identifier: GPL-2.0
/*
 * soak ROUNDS: each round loads the module, uses all four features at once across a CPU's
 * hotplug, and unloads it.  The registers and the kernel's memory end as they began.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "all_features.h"
#include "cpu.h"
#include "iommu.h"
#include "leaks.h"
#include "module.h"
#include "pt_audit.h"
#include "pt_msr.h"

/* Caches and pools fill in these. */
#define WARM_UP_ROUNDS	3
/* Slabs come and go by whole pages, on the stock kernel too.  Less is for kmemleak to find. */
#define NOISE_KB	256

struct registers {
	struct pt_registers pt;
	uint64_t debugctl[PT_NR_CPUS], counters[PT_NR_CPUS], ds_area[PT_NR_CPUS], iommu_counters;
};

static struct registers read_registers(void)
{
	struct registers now = { .pt = pt_registers_now() };

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		now.debugctl[cpu] = machine_get("pmu.debugctl", cpu);
		now.counters[cpu] = machine_get("pmu.enabled", cpu);
		now.ds_area[cpu] = machine_get("pebs.ds_area", cpu);
	}
	for (int n = 0; n < iommu_count(); n++)
		now.iommu_counters += iommu_get(n, "iommu.running");
	return now;
}

static void show_registers(const char *when, const struct registers *registers)
{
	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++)
		ktap_diag("%s, CPU %d: DEBUGCTL %#lx, counters %#lx, DS_AREA %#lx", when, cpu,
			  registers->debugctl[cpu], registers->counters[cpu], registers->ds_area[cpu]);
	ktap_diag("%s: %lu IOMMU counters", when, registers->iommu_counters);
}

static bool run_round(void)
{
	struct all_features all;
	bool worked;

	pmuext_load("");
	all_features_open(&all);
	cpu_set_online(1, false);
	cpu_set_online(1, true);
	worked = all_features_work(&all);
	all_features_close(&all);
	pmuext_unload();
	return worked;
}

int main(int argc, char **argv)
{
	int rounds = argc == 2 ? atoi(argv[1]) : 0, worked = 0, restored = 0;
	struct perf_event_attr plain = event_attr_raw(EVENT_INSTRUCTIONS);
	struct registers before, after;
	long kb;

	if (rounds <= 0)
		ktap_bail("usage: soak ROUNDS");
	pt_setup();
	module_require("kvm_intel");
	/* perf leaves DS_AREA set once it has had any event. */
	close(event_open(&plain, THIS_TASK, ANY_CPU));
	before = read_registers();
	for (int i = 0; i < WARM_UP_ROUNDS; i++)
		run_round();
	kb = leaks_kernel_kb();

	for (int i = 0; i < rounds; i++) {
		worked += run_round();
		after = read_registers();
		restored += !memcmp(&before, &after, sizeof(after));
	}
	kb = leaks_kernel_kb() - kb;

	ktap_result(worked == rounds, "all four features work in %d of %d rounds", worked, rounds);
	if (!ktap_result(restored == rounds, "%d leave the registers as they were", restored)) {
		pt_registers_unchanged(&before.pt);
		show_registers("before", &before);
		show_registers("after", &after);
	}
	ktap_result(kb <= NOISE_KB, "the kernel's memory has grown by %ld KiB", kb);
	leaks_check();
	ktap_finish();
}
