/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the kernel's own PMUs. Their bus is not exported, but ours are on it. */
#ifndef PMUEXT_PMU_BUS_H
#define PMUEXT_PMU_BUS_H

#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/perf_event.h>

/* NULL if no other has that name. @ours is registered, and @name's is never unregistered. */
static inline struct pmu *pmuext_builtin_pmu(const struct pmu *ours, const char *name)
{
	struct device *dev = bus_find_device_by_name(ours->dev->bus, NULL, name);
	struct pmu *pmu = dev && dev != ours->dev ? dev_get_drvdata(dev) : NULL;

	put_device(dev);
	return pmu;
}

/* For when none of ours is registered yet. This looks among all devices, not only PMUs. */
static inline bool pmuext_name_is_taken(const char *name)
{
	struct kobject *found = kset_find_obj(get_cpu_device(0)->kobj.kset, name);

	kobject_put(found);
	return found;
}

#endif /* PMUEXT_PMU_BUS_H */
