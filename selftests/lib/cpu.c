// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <string.h>

#include "cpu.h"
#include "ktap.h"
#include "sysfs.h"

void cpu_pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		ktap_bail("moving to CPU %d: %m", cpu);
}

void cpu_take_priority(void)
{
	const struct sched_param param = { .sched_priority = 1 };

	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &param))
		ktap_bail("taking real-time priority: %m");
}

void cpu_set_online(int cpu, bool online)
{
	int err = sysfs_write(online ? "1" : "0", "/sys/devices/system/cpu/cpu%d/online", cpu);

	if (err)
		ktap_bail("CPU hotplug: %s", strerror(-err));
}
