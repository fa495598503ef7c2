/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that hold a KVM VM, as /proc shows them. */
#ifndef TOOLS_GUEST_PROCESS_H
#define TOOLS_GUEST_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "sysfs.h"

struct guest_process {
	pid_t pid;
	/* Tells it from a later process with the same PID. */
	unsigned long long start_time;
	unsigned int vcpus;
};

struct guest_scan {
	/* In the order of their PIDs, and for the caller to free. */
	struct guest_process *processes;
	size_t count;
	/* False if we may not look into every process. */
	bool complete;
};

struct guest_scan guest_scan(void);

/* Whether one process holds a VM, which is unknown if we may not look into it. */
enum answer guest_holds_vm(struct guest_process *process);

/* The number after "@key:" in /proc/@pid/status, or -1. */
long long guest_status_number(pid_t pid, const char *key);

/* Its thread IDs, as from sysfs_list(). */
char **guest_threads(pid_t pid);

#endif
