/* SPDX-License-Identifier: GPL-2.0 */
/* Small text files.  Each function takes its path as a printf format. */
#ifndef SELFTESTS_SYSFS_H
#define SELFTESTS_SYSFS_H

#include <stddef.h>

#include "ktap.h"

/*
 * Both return 0 or a negative errno.  A read drops one trailing newline, and
 * gives -EFBIG if the text does not fit.  A write adds none.
 */
__printf(3, 4) int sysfs_read(char *text, size_t size, const char *path, ...);
__printf(2, 3) int sysfs_write(const char *text, const char *path, ...);

/* Returns @text.  A failure ends the test. */
__printf(3, 4) const char *sysfs_must_read(char *text, size_t size, const char *path, ...);

#endif
