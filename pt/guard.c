// SPDX-License-Identifier: GPL-2.0
/* Disabled events of the kernel's own drivers. */
#include <linux/cred.h>
#include <linux/sched/task.h>

#include "guard.h"

/*
 * Some kernels check the caller's right to a CPU-wide event even for a kernel
 * counter. A guard is the module's, whoever's open has caused it.
 */
static struct cred *guard_cred;

int pt_guards_start(void)
{
	guard_cred = prepare_kernel_cred(&init_task);
	return guard_cred ? 0 : -ENOMEM;
}

void pt_guards_stop(void)
{
	put_cred(guard_cred);
}

struct perf_event *pt_guard_create(int type, int cpu)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.disabled = 1,
	};
	const struct cred *caller_cred = override_creds(guard_cred);
	struct perf_event *guard;

	guard = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	revert_creds(caller_cred);
	return guard;
}

void pt_guard_release(struct perf_event *guard)
{
	if (guard)
		perf_event_release_kernel(guard);
}
