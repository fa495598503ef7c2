/* SPDX-License-Identifier: GPL-2.0 */
/* What to call a VM. */
#ifndef TOOLS_GUEST_NAME_H
#define TOOLS_GUEST_NAME_H

#include <sys/types.h>

/*
 * The name from QEMU's -name, or else the process's own, for the caller to free.
 * It may hold any bytes, and is empty if the process has gone.
 */
char *guest_name(pid_t pid);

#endif
