// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmu_event.h"
#include "sysfs.h"
#include "util.h"

#define CONFIG_BITS 64

struct perf_event_attr pmu_event_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr) {
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.disabled = true,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST,
	};
}

static int fail(int error)
{
	errno = error;
	return -1;
}

static char *read_pmu_file(const char *pmu, const char *dir, const char *name)
{
	char *path = xasprintf(PMU_SYSFS "/%s/%s", pmu, dir);
	char *text = sysfs_read(path, name);

	free(path);
	return text;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

/* @format is like "config:0-7,32-35", and takes the value's low bits first. */
static int deposit(struct perf_event_attr *attr, char *format, uint64_t value)
{
	__u64 *word = config_word(attr, strsep(&format, ":"));
	int *bits = word && format ? sysfs_parse_ranges(format) : NULL;
	uint64_t result;

	if (!bits)
		return fail(EINVAL);
	result = *word;
	for (int *bit = bits; *bit >= 0 && *bit < CONFIG_BITS; bit++) {
		result = (result & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	free(bits);
	if (value)
		return fail(ERANGE);
	*word = result;
	return 0;
}

static int set_field(struct perf_event_attr *attr, const char *pmu,
		     const char *field, uint64_t value)
{
	char *format = read_pmu_file(pmu, "format", field);
	int error = format ? deposit(attr, format, value) : -1;

	free(format);
	return error;
}

static int apply_field(struct perf_event_attr *attr, const char *pmu, char *term)
{
	const char *field = strsep(&term, "=");
	uint64_t value;
	char *end;

	if (!term)
		return set_field(attr, pmu, field, 1);
	errno = 0;
	value = strtoull(term, &end, 0);
	if (errno || end == term || *end)
		return fail(errno ?: EINVAL);
	return set_field(attr, pmu, field, value);
}

/* An alias stands for fields, never for other aliases. */
static int apply_term(struct perf_event_attr *attr, const char *pmu, char *term)
{
	char *alias = read_pmu_file(pmu, "events", term);
	char *fields = alias ?: term;
	int error = 0;

	while (fields && !error)
		error = apply_field(attr, pmu, strsep(&fields, ","));
	free(alias);
	return error;
}

int pmu_event_parse(struct perf_event_attr *attr, const char *pmu,
		    const char *terms)
{
	char *type = read_pmu_file(pmu, ".", "type");
	char *copy, *rest;
	int error = 0;

	if (!type)
		return -1;
	*attr = pmu_event_attr(strtoul(type, NULL, 10), 0);
	free(type);

	copy = xasprintf("%s", terms);
	for (rest = copy; rest && *rest && !error;)
		error = apply_term(attr, pmu, strsep(&rest, ","));
	free(copy);
	return error;
}

int pmu_event_open(const struct perf_event_attr *attr, pid_t task, int cpu)
{
	return syscall(SYS_perf_event_open, attr, task, cpu, -1,
		       PERF_FLAG_FD_CLOEXEC);
}

void pmu_event_enable(int fd)
{
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		err(EXIT_FAILURE, "cannot start an event");
}

void pmu_event_disable(int fd)
{
	if (ioctl(fd, PERF_EVENT_IOC_DISABLE, 0))
		err(EXIT_FAILURE, "cannot stop an event");
}

bool pmu_event_read(int fd, struct pmu_count *count)
{
	ssize_t length = read(fd, count, sizeof(*count));

	if (length < 0)
		err(EXIT_FAILURE, "cannot read an event");
	return length == sizeof(*count);
}

struct pmu_count pmu_event_count(int fd)
{
	struct pmu_count count;

	if (!pmu_event_read(fd, &count))
		errx(EXIT_FAILURE, "the kernel stopped an event");
	return count;
}
