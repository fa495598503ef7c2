// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "guest_name.h"
#include "sysfs.h"
#include "util.h"

#define GUEST_KEY "guest="

/* Like strsep() at a comma, where two commas stand for one and do not separate. */
static char *take_parameter(char **rest)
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

/* @value is like "web,process=vm1" or "debug-threads=on,guest=web".  The last name counts. */
static void parse_name_option(char **name, char *value)
{
	bool key_implied = value[strcspn(value, "=,")] != '=';

	for (; value; key_implied = false) {
		const char *parameter = take_parameter(&value);

		if (!key_implied && strncmp(parameter, GUEST_KEY, strlen(GUEST_KEY)))
			continue;
		free(*name);
		*name = xasprintf("%s", parameter + (key_implied ? 0 : strlen(GUEST_KEY)));
	}
}

/* libvirt's command lines outgrow the page that sysfs_read() takes. */
static char *read_name_option(const char *dir)
{
	char *path = xasprintf("%s/cmdline", dir);
	FILE *file = fopen(path, "re");
	char *word = NULL, *name = NULL;
	bool is_value = false;
	size_t size;

	free(path);
	if (!file)
		return NULL;
	while (getdelim(&word, &size, '\0', file) > 0) {
		if (is_value)
			parse_name_option(&name, word);
		is_value = !is_value && (!strcmp(word, "-name") || !strcmp(word, "--name"));
	}
	free(word);
	fclose(file);
	return name;
}

char *guest_name(pid_t pid)
{
	char *dir = xasprintf("/proc/%d", pid);
	char *name = read_name_option(dir);

	if (!name || !*name) {
		free(name);
		name = sysfs_read(dir, "comm") ?: xasprintf("%s", "");
	}
	free(dir);
	return name;
}
