// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "guest_name.h"
#include "guest_option.h"
#include "sysfs.h"
#include "util.h"

#define GUEST_KEY "guest="

/* @value is like "web,process=vm1" or "debug-threads=on,guest=web".  The last name counts. */
static void parse_name_option(char **name, char *value)
{
	bool key_implied = value[strcspn(value, "=,")] != '=';

	for (; value; key_implied = false) {
		const char *parameter = guest_option_take(&value);

		if (!key_implied && strncmp(parameter, GUEST_KEY, strlen(GUEST_KEY)))
			continue;
		free(*name);
		*name = xasprintf("%s", parameter + (key_implied ? 0 : strlen(GUEST_KEY)));
	}
}

static char *read_name_option(pid_t pid)
{
	char **values = guest_option_values(pid, "name");
	char *name = NULL;

	for (char **value = values; *value; value++)
		parse_name_option(&name, *value);
	sysfs_free_list(values);
	return name;
}

char *guest_name(pid_t pid)
{
	char *dir = xasprintf("/proc/%d", pid);
	char *name = read_name_option(pid);

	if (!name || !*name) {
		free(name);
		name = sysfs_read(dir, "comm") ?: xasprintf("%s", "");
	}
	free(dir);
	return name;
}
