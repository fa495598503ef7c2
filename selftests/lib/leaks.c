// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ktap.h"
#include "leaks.h"
#include "sysfs.h"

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

long leaks_kernel_kb(void)
{
	static const char *const kinds[] = { "SUnreclaim:", "VmallocUsed:", "Percpu:" };
	char text[4096];
	long sum = 0;

	sleep(3);
	sysfs_write("3", "/proc/sys/vm/drop_caches");
	sysfs_write("1", "/proc/sys/vm/stat_refresh");
	sysfs_read(text, sizeof(text), "/proc/meminfo");
	for (int i = 0; i < 3; i++)
		sum += atol(strstr(text, kinds[i]) + strlen(kinds[i]));
	return sum;
}
