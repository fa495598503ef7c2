// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kallsyms.h"
#include "ktap.h"

/* After the address and the type. */
#define NAME_COLUMN	19

void kallsyms_find(const char *const names[], uint64_t addresses[], int count)
{
	FILE *list = fopen("/proc/kallsyms", "re");
	int missing = count;
	char line[1024];

	if (!list)
		ktap_bail("/proc/kallsyms: %m");
	memset(addresses, 0, count * sizeof(*addresses));

	while (missing && fgets(line, sizeof(line), list)) {
		char *name = line + NAME_COLUMN;

		name[strcspn(name, "\t\n")] = '\0';
		for (int i = 0; i < count; i++) {
			if (addresses[i] || strcmp(name, names[i]))
				continue;
			addresses[i] = strtoull(line, NULL, 16);
			missing--;
		}
	}
	fclose(list);

	for (int i = 0; i < count; i++) {
		if (!addresses[i])
			ktap_bail("/proc/kallsyms has no address for %s", names[i]);
	}
}

void kallsyms_span(const char *module, uint64_t *first, uint64_t *last)
{
	FILE *list = fopen("/proc/kallsyms", "re");
	char line[1024], owner[64];
	uint64_t address;

	if (!list)
		ktap_bail("/proc/kallsyms: %m");
	*first = UINT64_MAX;
	*last = 0;

	while (fgets(line, sizeof(line), list)) {
		if (sscanf(line, "%lx %*[tT] %*s [%63[^]]", &address, owner) != 2 ||
		    strcmp(owner, module))
			continue;
		*first = MIN(*first, address);
		*last = MAX(*last, address);
	}
	fclose(list);

	if (!*last)
		ktap_bail("/proc/kallsyms has no function of %s", module);
}
