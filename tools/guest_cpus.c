// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "guest_cpus.h"
#include "sysfs.h"
#include "util.h"

static void give_up(struct guest_cpus *cpus, size_t opened)
{
	while (opened)
		close(cpus->fds[--opened]);
	free(cpus->numbers);
	cpus->numbers = NULL;
}

/* A whole CPU needs more privilege than one's own VM, so a failure is no error. */
void guest_cpus_start(struct guest_cpus *cpus, const struct perf_event_attr *attr)
{
	char *online = sysfs_read(CPU_SYSFS, "online");

	free(cpus->numbers);
	cpus->numbers = online ? sysfs_parse_ranges(online) : NULL;
	free(online);

	for (size_t i = 0; cpus->numbers && cpus->numbers[i] >= 0; i++) {
		cpus->fds = xreallocarray(cpus->fds, i + 1, sizeof(*cpus->fds));
		cpus->fds[i] = pmu_event_open(attr, ANY_TASK, cpus->numbers[i]);
		if (cpus->fds[i] < 0)
			give_up(cpus, i);
	}
}

void guest_cpus_stop(struct guest_cpus *cpus)
{
	size_t kept = 0;

	if (!cpus->numbers)
		return;
	for (size_t i = 0; cpus->numbers[i] >= 0; i++) {
		if (pmu_event_count(cpus->fds[i]).value)
			cpus->numbers[kept++] = cpus->numbers[i];
		close(cpus->fds[i]);
	}
	cpus->numbers[kept] = -1;
}
