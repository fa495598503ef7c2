// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sysfs.h"
#include "util.h"

#define ATTRIBUTE_SIZE 4096

char *sysfs_read(const char *dir, const char *name)
{
	char *path = xasprintf("%s/%s", dir, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char page[ATTRIBUTE_SIZE];
	ssize_t length = fd < 0 ? -1 : read(fd, page, sizeof(page));
	int error = errno;

	if (fd >= 0)
		close(fd);
	free(path);
	if (length < 0) {
		errno = error;
		return NULL;
	}
	while (length && isspace((unsigned char)page[length - 1]))
		length--;
	return xasprintf("%.*s", (int)length, page);
}

enum answer sysfs_read_switch(const char *dir, const char *name)
{
	char *value = sysfs_read(dir, name);
	bool off;

	if (!value)
		return UNKNOWN;
	off = !strcmp(value, "N") || !strcmp(value, "0");
	free(value);
	return off ? NO : YES;
}

bool sysfs_exists(const char *path)
{
	return !access(path, F_OK);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

char **sysfs_list(const char *dir)
{
	struct dirent **entries;
	int count = scandir(dir, &entries, is_visible, versionsort);
	char **names;

	if (count < 0)
		return NULL;
	names = xreallocarray(NULL, count + 1, sizeof(*names));
	for (int i = 0; i < count; i++) {
		names[i] = xasprintf("%s", entries[i]->d_name);
		free(entries[i]);
	}
	names[count] = NULL;
	free(entries);
	return names;
}

void sysfs_free_list(char **names)
{
	for (char **name = names; name && *name; name++)
		free(*name);
	free(names);
}

int *sysfs_parse_ranges(const char *text)
{
	int *numbers = xreallocarray(NULL, 1, sizeof(*numbers));
	size_t count = 0;

	while (*text) {
		unsigned short first, last;
		int length;
		int found = sscanf(text, "%hu%n-%hu%n", &first, &length, &last, &length);

		if (found < 1) {
			free(numbers);
			return NULL;
		}
		for (int number = first; number <= (found > 1 ? last : first); number++) {
			numbers = xreallocarray(numbers, count + 2, sizeof(*numbers));
			numbers[count++] = number;
		}
		text += length + (text[length] == ',');
	}
	numbers[count] = -1;
	return numbers;
}
