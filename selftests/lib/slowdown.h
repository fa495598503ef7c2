/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_SLOWDOWN_H
#define SELFTESTS_SLOWDOWN_H

#include <unistd.h>

/*
 * A limit that allows for the kernel's own work is multiplied by this.  It is 1 but on
 * a kernel that checks its locks, where that work takes about so many times as long.
 */
static inline int slowdown(void)
{
	return access("/proc/lockdep", F_OK) ? 1 : 10;
}

#endif
