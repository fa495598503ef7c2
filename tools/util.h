/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of the command needs. */
#ifndef TOOLS_UTIL_H
#define TOOLS_UTIL_H

#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define NS_PER_S 1e9

#define __printf(fmt, args) __attribute__((__format__(printf, fmt, args)))
#define __noreturn __attribute__((__noreturn__))

/*
 * These exit when memory runs out.  What lives until the end is not freed.
 */
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *array, size_t count, size_t size);
__printf(1, 2) char *xasprintf(const char *fmt, ...);

/* Adds an element to an array that starts as NULL.  It doubles at each power of 2. */
#define APPEND(array, count, ...) do {							\
	typeof(array) *list_ = &(array);						\
	size_t *size_ = &(count);							\
											\
	if (!(*size_ & (*size_ - 1)))							\
		*list_ = xreallocarray(*list_, 2 * *size_ ?: 1, sizeof(**list_));	\
	(*list_)[(*size_)++] = __VA_ARGS__;						\
} while (0)

/* "@list, @item", or @item alone if @list is NULL. */
const char *list_append(const char *list, const char *item);

uint64_t monotonic_ns(void);

static inline const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}

#endif
