/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels, as found by the probes in compat/probes/. */
#ifndef PMUEXT_COMPAT_H
#define PMUEXT_COMPAT_H

#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/sysfs.h>
#include <linux/workqueue.h>
#include <uapi/linux/perf_event.h>

#include "probes.h"

/*
 * The argument registers of a hooked function; the other fields are not
 * valid. The trampoline reloads them, so a hook can change an argument.
 */
static __always_inline struct pt_regs *
pmuext_hook_args(struct ftrace_regs *fregs)
{
#ifdef HAVE_OPAQUE_FTRACE_REGS
	return &arch_ftrace_regs(fregs)->regs;
#else
	return &fregs->regs;
#endif
}

/* How a refusal names the words that pmuext_later_configs() reads. */
#ifdef HAVE_ATTR_CONFIG4
#define PMUEXT_LATER_CONFIGS	"config3, config4"
#else
#define PMUEXT_LATER_CONFIGS	"config3"
#endif

/* The bits of config3 and of any word after it. */
static inline u64 pmuext_later_configs(const struct perf_event_attr *attr)
{
#if defined(HAVE_ATTR_CONFIG4)
	return attr->config3 | attr->config4;
#elif defined(HAVE_ATTR_CONFIG3)
	return attr->config3;
#else
	return 0;
#endif
}

/*
 * Some kernels throttle a whole group for one member's samples, from an NMI too. Our
 * events take no sample of their own, so they have nothing to stop, and must not.
 */
static __always_inline bool pmuext_stop_is_throttle(int flags)
{
	return !flags;
}

#ifdef HAVE_KVM_HOST_DEBUGCTL
#define PMUEXT_KVM_KEEPS_FREEZE	true
#else
#define PMUEXT_KVM_KEEPS_FREEZE	false
#endif

/* Where this is missing, such workers are kernel threads, and inherit nothing. */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER	0
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#endif

#ifdef HAVE_CONST_BIN_ATTRIBUTE
#define PMUEXT_BIN_CONST	const
#else
#define PMUEXT_BIN_CONST
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#endif /* PMUEXT_COMPAT_H */
