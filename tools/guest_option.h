/* SPDX-License-Identifier: GPL-2.0 */
/* The options on a VMM's command line, in QEMU's syntax. */
#ifndef TOOLS_GUEST_OPTION_H
#define TOOLS_GUEST_OPTION_H

#include <sys/types.h>

#include "sysfs.h"

/*
 * The value of each -@name or --@name in order, ending with NULL, for
 * sysfs_free_list().  The list is empty if the process has gone.
 */
char **guest_option_values(pid_t pid, const char *name);

/* Like strsep() at a comma, where two commas stand for one and do not separate. */
char *guest_option_take(char **rest);

/* The last setting of the switch @key in an option's @value; unknown if there is none. */
enum answer guest_option_switch(const char *value, const char *key);

/* Goes by the program's name: other VMMs give the same options other meanings. */
bool guest_is_qemu(pid_t pid);

#endif
