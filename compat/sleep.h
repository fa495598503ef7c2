/* SPDX-License-Identifier: GPL-2.0 */
/* Following a system sleep. */
#ifndef PMUEXT_SLEEP_H
#define PMUEXT_SLEEP_H

#include <linux/suspend.h>
#include <linux/syscore_ops.h>

#include "probes.h"

/* For a PM notifier. Every other step is an end. */
static inline bool pmuext_sleep_begins(unsigned long step)
{
	return step == PM_SUSPEND_PREPARE || step == PM_HIBERNATION_PREPARE ||
	       step == PM_RESTORE_PREPARE;
}

/*
 * Callbacks for the last moment before a system sleep and the first after it,
 * when one CPU is left and its IRQs are off. Both are void (*)(void).
 */
#ifdef HAVE_REGISTER_SYSCORE

#define PMUEXT_DEFINE_SYSCORE(name, on_suspend, on_resume)		\
static int name##_suspend(void *data) { on_suspend(); return 0; }	\
static void name##_resume(void *data) { on_resume(); }			\
static const struct syscore_ops name##_ops = {				\
	.suspend = name##_suspend,					\
	.resume = name##_resume,					\
};									\
static struct syscore name = { .ops = &name##_ops }

#else

#define PMUEXT_DEFINE_SYSCORE(name, on_suspend, on_resume)		\
static int name##_suspend(void) { on_suspend(); return 0; }		\
static struct syscore_ops name = {					\
	.suspend = name##_suspend,					\
	.resume = on_resume,						\
}

#define register_syscore	register_syscore_ops
#define unregister_syscore	unregister_syscore_ops

#endif /* HAVE_REGISTER_SYSCORE */

#endif /* PMUEXT_SLEEP_H */
