// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sysfs.h"

static __printf(2, 0) int open_formatted(int flags, const char *fmt,
					 va_list args)
{
	char path[PATH_MAX];
	int fd;

	vsnprintf(path, sizeof(path), fmt, args);
	fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int sysfs_read(char *text, size_t size, const char *path, ...)
{
	ssize_t length;
	va_list args;
	int fd, err;

	text[0] = '\0';
	va_start(args, path);
	fd = open_formatted(O_RDONLY, path, args);
	va_end(args);
	if (fd < 0)
		return fd;

	length = read(fd, text, size);
	err = length < 0 ? -errno : 0;
	close(fd);
	if (err)
		return err;
	if ((size_t)length == size) {
		text[0] = '\0';
		return -EFBIG;
	}
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return 0;
}

const char *sysfs_must_read(char *text, size_t size, const char *path, ...)
{
	char whole[PATH_MAX];
	va_list args;
	int err;

	va_start(args, path);
	vsnprintf(whole, sizeof(whole), path, args);
	va_end(args);

	err = sysfs_read(text, size, "%s", whole);
	if (err)
		ktap_bail("%s: %s", whole, strerror(-err));
	return text;
}

int sysfs_write(const char *text, const char *path, ...)
{
	va_list args;
	int fd, err;

	va_start(args, path);
	fd = open_formatted(O_WRONLY, path, args);
	va_end(args);
	if (fd < 0)
		return fd;

	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}
