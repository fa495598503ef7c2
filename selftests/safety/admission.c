// SPDX-License-Identifier: GPL-2.0
/* What event_init lets in: each bit of each config word, and groups that mix PMUs. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cpu.h"
#include "loop.h"
#include "module.h"
#include "our_events.h"
#include "sysfs.h"

#define NR_WORDS	3

static void add_format(uint64_t declared[NR_WORDS], char *format)
{
	unsigned int word = atoi(strsep(&format, ":") + strlen("config"));
	char *range;

	while ((range = strsep(&format, ","))) {
		unsigned int low, high;

		if (sscanf(range, "%u-%u", &low, &high) < 2)
			high = low;
		declared[word] |= ~0ULL >> (63 - high) & ~0ULL << low;
	}
}

static void read_formats(uint64_t declared[NR_WORDS], const char *pmu)
{
	char text[128];
	glob_t files;

	snprintf(text, sizeof(text), PMU_SYSFS "/%s/format/*", pmu);
	if (glob(text, 0, NULL, &files))
		ktap_bail("%s has no formats", pmu);
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (!sysfs_read(text, sizeof(text), "%s", files.gl_pathv[i]))
			add_format(declared, text);
	globfree(&files);
}

static void test_undeclared_bits(const struct our_event *valid)
{
	unsigned int tried = 0, refused = 0;
	uint64_t declared[NR_WORDS] = {};

	read_formats(declared, valid->pmu);
	for (int bit = 0; bit < NR_WORDS * 64; bit++) {
		struct our_event event = *valid;
		__u64 *words[] = { &event.attr.config, &event.attr.config1, &event.attr.config2 };
		int fd;

		if (declared[bit / 64] >> bit % 64 & 1)
			continue;
		*words[bit / 64] |= 1ULL << bit % 64;
		fd = our_event_try_open(&event);
		tried++;
		refused += fd == -EINVAL;
		if (fd != -EINVAL)
			ktap_diag("bit %d of word %d gives %d", bit % 64, bit / 64, fd);
		close(fd);
	}
	ktap_result(tried && refused == tried, "%s/%s: %u of %u bits in no format give EINVAL",
		    valid->pmu, valid->alias, refused, tried);
}

/* Returns 1 if the group runs and can be read, 0 if it is refused, and else -1. */
static int try_group(struct perf_event_attr leader, struct perf_event_attr sibling, pid_t task)
{
	uint64_t values[3] = {};
	int first, second;
	ssize_t size;

	leader.read_format = PERF_FORMAT_GROUP;
	leader.disabled = 1;
	sibling.disabled = 0;
	first = event_open(&leader, task, 0);
	second = event_try_open_in(&sibling, task, 0, first, 0);
	ioctl(first, PERF_EVENT_IOC_ENABLE, 0);
	loop_run(1000);
	usleep(1000);
	size = read(first, values, sizeof(values));

	/* The leader goes first, so that perf has to make the sibling stand alone. */
	close(first);
	usleep(1000);
	close(second);
	if (second == -EINVAL || second == -EBUSY)
		return 0;
	return second >= 0 && size == sizeof(values) && values[0] == 2 ? 1 : -1;
}

static void test_groups(const struct our_event *event, const struct our_event *all)
{
	struct perf_event_attr others[8] = {
		event_attr_raw(EVENT_INSTRUCTIONS),
		event_attr_of("software"),
		event_attr_named("msr", "tsc"),
	};
	unsigned int count = 3, ran = 0, wrong = 0;

	for (; all->pmu; all++)
		if (all->task == THIS_TASK || event->task == ANY_TASK)
			others[count++] = all->attr;

	for (unsigned int i = 0; i < 2 * count; i++) {
		int outcome = i % 2 ? try_group(event->attr, others[i / 2], event->task) :
				      try_group(others[i / 2], event->attr, event->task);

		ran += outcome > 0;
		wrong += outcome < 0;
	}
	ktap_result(ran && !wrong, "%s/%s: %u of %u mixed groups run, and the rest are refused",
		    event->pmu, event->alias, ran, 2 * count);
}

int main(void)
{
	const struct our_event *all;

	pmuext_require_absent();
	cpu_pin(0);
	pmuext_load("");
	all = our_events();
	for (const struct our_event *event = all; event->pmu; event++) {
		test_undeclared_bits(event);
		test_groups(event, all);
	}
	ktap_result(pmuext_unloads_soon(), "the module unloads");
	ktap_finish();
}
