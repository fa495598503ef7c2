// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "guest_option.h"
#include "util.h"

/* libvirt's command lines outgrow the page that sysfs_read() takes. */
static FILE *open_command_line(pid_t pid)
{
	char *path = xasprintf("/proc/%d/cmdline", pid);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

static bool is_option(const char *word, const char *name)
{
	return word[0] == '-' && !strcmp(word + (word[1] == '-' ? 2 : 1), name);
}

char **guest_option_values(pid_t pid, const char *name)
{
	char **values = xcalloc(1, sizeof(*values));
	FILE *file = open_command_line(pid);
	size_t size, count = 0;
	bool is_value = false;
	char *word = NULL;

	if (!file)
		return values;
	while (getdelim(&word, &size, '\0', file) > 0) {
		if (is_value) {
			values = xreallocarray(values, count + 2, sizeof(*values));
			values[count++] = xasprintf("%s", word);
			values[count] = NULL;
		}
		is_value = !is_value && is_option(word, name);
	}
	free(word);
	fclose(file);
	return values;
}

char *guest_option_take(char **rest)
{
	char *parameter = *rest, *from = *rest, *to = *rest;

	while (*from && (*from != ',' || from[1] == ',')) {
		from += *from == ',';
		*to++ = *from++;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return parameter;
}
