/* SPDX-License-Identifier: GPL-2.0 */
/* The options on a VMM's command line, in QEMU's syntax. */
#ifndef TOOLS_GUEST_OPTION_H
#define TOOLS_GUEST_OPTION_H

#include <sys/types.h>

/*
 * The value of each -@name or --@name in order, ending with NULL, for
 * sysfs_free_list().  The list is empty if the process has gone.
 */
char **guest_option_values(pid_t pid, const char *name);

/* Like strsep() at a comma, where two commas stand for one and do not separate. */
char *guest_option_take(char **rest);

#endif
