// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "amdvi.h"
#include "event.h"
#include "sysfs.h"

static enum outcome (*present_experiment)(long);
static const char *pmu;
static int fds[AMDVI_MAX_EVENTS], nr_fds;

static enum outcome run_and_close(long argument)
{
	enum outcome outcome = present_experiment(argument);

	amdvi_close_all();
	return outcome;
}

void amdvi_attempt_each(enum outcome (*experiment)(long), long argument, const char *claim)
{
	glob_t found;

	if (glob(PMU_SYSFS "/amdvi_*", 0, NULL, &found))
		ktap_bail("the feature is active, but has no PMU");
	present_experiment = experiment;
	for (char **path = found.gl_pathv; *path; path++) {
		pmu = basename(*path);
		attempt(run_and_close, argument, "%s: %s", pmu, claim);
	}
	globfree(&found);
}

static int read_number(const char *name)
{
	char text[32];

	if (sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/%s", pmu, name))
		ktap_bail("%s has no file %s", pmu, name);
	return atoi(text);
}

int amdvi_capacity(void)
{
	return read_number("counters");
}

/* Pinned, so that time without counting can only mean a dead counter. */
int amdvi_open(const char *alias, struct amdvi_filter filter)
{
	struct perf_event_attr attr = event_attr_named(pmu, alias);
	struct event_count count;
	int fd;

	if (nr_fds == AMDVI_MAX_EVENTS)
		return -1;
	attr.pinned = 1;
	attr.config |= filter.devid << 8 | filter.domid << 24 | filter.pasid << 40;
	attr.config1 = filter.devid_mask | filter.domid_mask << 16 | filter.pasid_mask << 32;
	fd = event_try_open(&attr, ANY_TASK, read_number("cpumask"));
	if (fd == -EBUSY)
		return -1;
	if (fd < 0)
		ktap_bail("%s/%s/: %s", pmu, alias, strerror(-fd));
	if (!event_read(fd, &count)) {
		close(fd);
		return -1;
	}
	fds[nr_fds++] = fd;
	return fd;
}

void amdvi_close_all(void)
{
	while (nr_fds)
		close(fds[--nr_fds]);
}

uint64_t amdvi_count(int fd)
{
	struct event_count count = {};

	event_read(fd, &count);
	return count.value;
}

bool amdvi_all_alive(void)
{
	int dead = 0;

	for (int i = 0; i < nr_fds; i++) {
		struct event_count count;

		dead += !event_read(fds[i], &count) || count.running_ns != count.enabled_ns;
	}
	if (dead)
		ktap_diag("%s: %d of %d counters were dead for some time", pmu, dead, nr_fds);
	return !dead;
}

bool amdvi_serves(unsigned int devid)
{
	unsigned int listed;
	bool found = false;
	char path[128];
	FILE *devices;

	snprintf(path, sizeof(path), PMU_SYSFS "/%s/devices", pmu);
	devices = fopen(path, "re");
	if (!devices)
		ktap_bail("%s: %m", path);
	while (!found && fscanf(devices, "%*s %x", &listed) == 1)
		found = listed == devid;
	fclose(devices);
	return found;
}
