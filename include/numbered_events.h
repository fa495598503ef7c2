/* SPDX-License-Identifier: GPL-2.0 */
/* The sysfs files of a PMU whose events are plain numbers, in config:0-7. */
#ifndef PMUEXT_NUMBERED_EVENTS_H
#define PMUEXT_NUMBERED_EVENTS_H

#include <linux/perf_event.h>

extern const struct attribute_group pmuext_numbered_format;

ssize_t pmuext_numbered_show(struct device *dev, struct device_attribute *attr, char *buf);

#define PMUEXT_EVENT(name, number)	PMU_EVENT_ATTR_ID(name, pmuext_numbered_show, number)

#endif /* PMUEXT_NUMBERED_EVENTS_H */
