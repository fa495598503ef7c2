/* SPDX-License-Identifier: GPL-2.0 */
/* Filling in the term cr3_pid of a command's intel_pt events. */
#ifndef TOOLS_PT_CR3_H
#define TOOLS_PT_CR3_H

#include <sys/types.h>

/* Replaces each word of @argv that has such an event.  An error exits, and so does none. */
void pt_cr3_fill(char **argv, pid_t pid);

#endif
