// SPDX-License-Identifier: GPL-2.0
/* How the command turns names into an event, for a PMU that this test lays out. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "../../tools/sysfs.c"
#include "../../tools/util.c"

#undef PMU_SYSFS
#define PMU_SYSFS "."
#include "../../tools/pmu_event.c"
#include "ktap.h"

static const char *const files[][2] = {
	{ "pmu/type", "17" },
	{ "pmu/format/event", "config:0-7,32-35" },
	{ "pmu/format/edge", "config:18" },
	{ "pmu/format/device", "config1:16-31" },
	{ "pmu/format/wide", "config2:0-63" },
	{ "pmu/format/odd", "config9:0" },
	{ "pmu/events/alias", "event=0x1c2,edge" },
};

static const struct example {
	const char *terms;
	int error;
	uint64_t config, config1, config2;
} examples[] = {
	{ "" },
	{ "alias", 0, 0x1000400c2 },
	{ "alias,device=258", 0, 0x1000400c2, 0x1020000 },
	{ "alias,event=1,edge=0", 0, 1 },
	{ "event=0xfff", 0, 0xf000000ff },
	{ "wide=0xffffffffffffffff", 0, 0, 0, UINT64_MAX },
	{ "event=0x1000", ERANGE },
	{ "edge=2", ERANGE },
	{ "wide=0x10000000000000000", ERANGE },
	{ "event=", EINVAL },
	{ "event=1x", EINVAL },
	{ "odd", EINVAL },
	{ "missing", ENOENT },
};

static void lay_out_pmu(void)
{
	if (mkdir("pmu", 0700) || mkdir("pmu/format", 0700) || mkdir("pmu/events", 0700))
		ktap_bail("mkdir: %m");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file = fopen(files[i][0], "w");

		if (!file || fprintf(file, "%s\n", files[i][1]) < 0 || fclose(file))
			ktap_bail("%s: %m", files[i][0]);
	}
}

static bool parses_as(const struct example *example)
{
	struct perf_event_attr attr;

	if (pmu_event_parse(&attr, "pmu", example->terms))
		return errno == example->error;
	return !example->error && attr.type == 17 && attr.config == example->config &&
	       attr.config1 == example->config1 && attr.config2 == example->config2;
}

static bool lists(const char *text, const int *expected, size_t size)
{
	int *numbers = sysfs_parse_ranges(text);
	bool same = numbers && !memcmp(numbers, expected, size);

	free(numbers);
	return same;
}

static int remove_entry(const char *path, const struct stat *info, int type,
			struct FTW *position)
{
	return remove(path);
}

int main(void)
{
	const int sparse[] = { 0, 1, 2, 8, 510, 511, -1 }, none[] = { -1 };
	char root[] = "/tmp/command_event-XXXXXX";
	struct perf_event_attr attr;

	if (!mkdtemp(root) || chdir(root))
		ktap_bail("%s: %m", root);
	lay_out_pmu();
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		ktap_result(parses_as(&examples[i]), "pmu/%s/: %s", examples[i].terms,
			    strerror(examples[i].error));
	ktap_result(pmu_event_parse(&attr, "other", "") && errno == ENOENT, "an unknown PMU");
	nftw(root, remove_entry, 1, FTW_DEPTH | FTW_PHYS);

	ktap_result(lists("0-2,8,510-511", sparse, sizeof(sparse)), "a list with gaps");
	ktap_result(lists("", none, sizeof(none)), "an empty list");
	ktap_result(!sysfs_parse_ranges("1,x"), "text is no list");
	ktap_finish();
}
