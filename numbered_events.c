// SPDX-License-Identifier: GPL-2.0
/* The sysfs files of a PMU whose events are plain numbers, in config:0-7. */
#include "numbered_events.h"

PMU_FORMAT_ATTR(event, "config:0-7");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	NULL
};

const struct attribute_group pmuext_numbered_format = {
	.name = "format",
	.attrs = format_attrs,
};

ssize_t pmuext_numbered_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct perf_pmu_events_attr *event =
		container_of(attr, struct perf_pmu_events_attr, attr);

	return sysfs_emit(buf, "event=0x%02llx\n", event->id);
}
