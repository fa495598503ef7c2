// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "sysfs.h"

#define TEXT_MAX	256

struct perf_event_attr event_attr_raw(uint64_t config)
{
	return (struct perf_event_attr) {
		.type = PERF_TYPE_RAW,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

static void read_pmu_file(char text[TEXT_MAX], const char *pmu,
			  const char *directory, const char *name)
{
	int err = sysfs_read(text, TEXT_MAX, PMU_SYSFS "/%s/%s%s", pmu,
			     directory, name);

	if (err)
		ktap_bail("PMU %s: %s%s: %s", pmu, directory, name,
			  strerror(-err));
}

/* @term is "field=value" or "field".  A field must be one range of bits. */
static void apply_term(struct perf_event_attr *attr, const char *pmu,
		       char *term)
{
	const char *field = strsep(&term, "=");
	uint64_t value = term ? strtoull(term, NULL, 0) : 1;
	char format[TEXT_MAX];
	unsigned int shift;

	read_pmu_file(format, pmu, "format/", field);
	if (strchr(format, ','))
		ktap_bail("PMU %s: %s is split: %s", pmu, field, format);

	if (sscanf(format, "config:%u", &shift) == 1)
		attr->config |= value << shift;
	else if (sscanf(format, "config1:%u", &shift) == 1)
		attr->config1 |= value << shift;
	else if (sscanf(format, "config2:%u", &shift) == 1)
		attr->config2 |= value << shift;
	else
		ktap_bail("PMU %s: %s has format %s", pmu, field, format);
}

struct perf_event_attr event_attr_of(const char *pmu)
{
	struct perf_event_attr attr = event_attr_raw(0);
	char text[TEXT_MAX];

	read_pmu_file(text, pmu, "", "type");
	attr.type = strtoul(text, NULL, 10);
	return attr;
}

struct perf_event_attr event_attr_named(const char *pmu, const char *alias)
{
	struct perf_event_attr attr = event_attr_of(pmu);
	char text[TEXT_MAX], *terms = text;

	read_pmu_file(text, pmu, "events/", alias);
	while (terms)
		apply_term(&attr, pmu, strsep(&terms, ","));
	return attr;
}

int event_try_open_in(const struct perf_event_attr *attr, pid_t task, int cpu,
		      int group, unsigned long flags)
{
	int fd = syscall(SYS_perf_event_open, attr, task, cpu, group,
			 flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int event_try_open(const struct perf_event_attr *attr, pid_t task, int cpu)
{
	return event_try_open_in(attr, task, cpu, NO_GROUP, 0);
}

int event_open(const struct perf_event_attr *attr, pid_t task, int cpu)
{
	int fd = event_try_open(attr, task, cpu);

	if (fd < 0)
		ktap_bail("event of type %u, config %#llx: %s", attr->type,
			  attr->config, strerror(-fd));
	return fd;
}

bool event_read(int fd, struct event_count *count)
{
	ssize_t length = read(fd, count, sizeof(*count));

	if (length < 0)
		ktap_bail("reading an event: %m");
	return length == sizeof(*count);
}

uint64_t event_value(int fd)
{
	struct event_count count;

	if (!event_read(fd, &count))
		ktap_bail("an event is in its error state");
	return count.value;
}
