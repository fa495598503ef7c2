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

static bool means_off(const char *word)
{
	return !strcmp(word, "off") || !strcmp(word, "no") || !strcmp(word, "n") ||
	       !strcmp(word, "false");
}

enum answer guest_option_switch(const char *value, const char *key)
{
	char *copy = xasprintf("%s", value);
	enum answer answer = UNKNOWN;

	for (char *rest = copy; rest;) {
		char *setting = guest_option_take(&rest);
		const char *name = strsep(&setting, "=");

		/* -cpu also takes +KEY and -KEY. */
		if (!strcmp(name + (*name == '+' || *name == '-'), key))
			answer = *name == '-' || (setting && means_off(setting)) ? NO : YES;
	}
	free(copy);
	return answer;
}

bool guest_is_qemu(pid_t pid)
{
	FILE *file = open_command_line(pid);
	char *program = NULL;
	bool found;
	size_t size;

	if (!file)
		return false;
	/* Debian and Proxmox also install it as kvm. */
	found = getdelim(&program, &size, '\0', file) > 0 &&
		(strstr(basename(program), "qemu") || !strcmp(basename(program), "kvm"));
	free(program);
	fclose(file);
	return found;
}
