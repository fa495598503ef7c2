// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ktap.h"
#include "leaks.h"
#include "sysfs.h"

#define MEMINFO		"/proc/meminfo"
#define KMEMLEAK	"/sys/kernel/debug/kmemleak"
/* It reports nothing younger, nor anything at the first scan that finds it. */
#define MIN_AGE_S	6

void leaks_check(void)
{
	unsigned int lines = 0;
	char line[256];
	FILE *report;

	if (access(KMEMLEAK, F_OK))
		return;

	sleep(MIN_AGE_S);
	for (int scan = 0; scan < 2; scan++)
		if (sysfs_write("scan", KMEMLEAK))
			ktap_bail("kmemleak does not scan");

	report = fopen(KMEMLEAK, "r");
	while (report && fscanf(report, "%255[^\n]%*c", line) == 1 && lines++ < 100)
		ktap_diag("%s", line);
	ktap_result(report && !lines, "kmemleak finds nothing");
	if (report)
		fclose(report);
}

/* Adds up the numbers that follow these labels, at the start of a line. */
static long sum_in(const char *path, const char *const *labels)
{
	FILE *file = fopen(path, "r");
	char line[256], label[64];
	long sum = 0, number;

	if (!file)
		ktap_bail("%s: %m", path);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%63s %ld", label, &number) == 2)
			for (const char *const *wanted = labels; *wanted; wanted++)
				sum += strcmp(label, *wanted) ? 0 : number;
	fclose(file);
	return sum;
}

/* By subtraction, since the kernel keeps no count of the whole pages that drivers take. */
long leaks_kernel_kb(void)
{
	static const char *const total[] = { "MemTotal:", NULL };
	static const char *const others[] = {
		"MemFree:", "Cached:", "AnonPages:", "SReclaimable:", NULL
	};
	/* Free pages that wait on a CPU's own list are not in MemFree. */
	static const char *const listed[] = { "count:", NULL };

	sleep(3);
	sysfs_write("3", "/proc/sys/vm/drop_caches");
	sysfs_write("1", "/proc/sys/vm/stat_refresh");
	return sum_in(MEMINFO, total) - sum_in(MEMINFO, others) -
	       sum_in("/proc/zoneinfo", listed) * (getpagesize() / 1024);
}
