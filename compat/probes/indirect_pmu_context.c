// SPDX-License-Identifier: GPL-2.0
/* A PMU has a pointer to its context for each CPU, rather than the context itself. */
#include <linux/perf_event.h>

int probe(struct pmu *pmu)
{
	return (*pmu->cpu_pmu_context)->active_oncpu;
}
