// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "util.h"

void *xcalloc(size_t count, size_t size)
{
	void *array = calloc(count, size);

	if (!array)
		err(EXIT_FAILURE, NULL);
	return array;
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count, size);
	if (!array)
		err(EXIT_FAILURE, NULL);
	return array;
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		err(EXIT_FAILURE, NULL);
	va_end(args);
	return text;
}

const char *list_append(const char *list, const char *item)
{
	return list ? xasprintf("%s, %s", list, item) : item;
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * (uint64_t)NS_PER_S + now.tv_nsec;
}
