/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Callbacks for the last moment before a system sleep and the first after it,
 * when one CPU is left and its IRQs are off. Both are void (*)(void).
 */
#ifndef PMUEXT_SYSCORE_H
#define PMUEXT_SYSCORE_H

#include <linux/syscore_ops.h>

#include "probes.h"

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

#endif /* PMUEXT_SYSCORE_H */
