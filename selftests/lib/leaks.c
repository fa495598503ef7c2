// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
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
