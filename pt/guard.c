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

static struct perf_event *create_guard(int type, int cpu)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.disabled = 1,
		/* Or it and the guests of a mediated vPMU would shut each other out. */
		.exclude_guest = type == PERF_TYPE_HARDWARE,
	};
	const struct cred *caller_cred = override_creds(guard_cred);
	struct perf_event *guard;

	guard = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	revert_creds(caller_cred);
	return guard;
}

struct perf_event *pt_guard_core(int cpu)
{
	return create_guard(PERF_TYPE_HARDWARE, cpu);
}

void pt_unguard_core(struct perf_event *guard)
{
	perf_event_release_kernel(guard);
}

/*
 * Beside a guard, perf refuses the built-in driver any per-task event. For a
 * CPU-wide one it searches a single context, which misses a CPU that has just
 * come online, and on older kernels an event grouped with a counter. So the
 * first guard has to be the driver's only event, and others are then refused.
 *
 * An open counts itself in exclusive_cnt and then reads nr_builtin_guards; we
 * do the reverse. The counting is fully ordered, so one sees the other.
 */
static unsigned int nr_builtin_guards;
static int builtin_type;

struct perf_event *pt_guard_builtin(int type, int cpu)
{
	struct perf_event *guard;

	WRITE_ONCE(builtin_type, type);
	WRITE_ONCE(nr_builtin_guards, nr_builtin_guards + 1);

	guard = create_guard(type, cpu);
	if (IS_ERR(guard)) {
		WRITE_ONCE(nr_builtin_guards, nr_builtin_guards - 1);
	} else if (nr_builtin_guards == 1 &&
		   atomic_read(&guard->pmu->exclusive_cnt) != -1) {
		pt_unguard_builtin(guard);
		guard = ERR_PTR(-EBUSY);
	}
	return guard;
}

void pt_unguard_builtin(struct perf_event *guard)
{
	perf_event_release_kernel(guard);
	WRITE_ONCE(nr_builtin_guards, nr_builtin_guards - 1);
}

bool pt_guards_refuse(const struct perf_event *event)
{
	return READ_ONCE(nr_builtin_guards) &&
	       event->pmu->type == READ_ONCE(builtin_type) &&
	       !(event->attach_state & PERF_ATTACH_TASK) &&
	       current_cred() != guard_cred;
}
