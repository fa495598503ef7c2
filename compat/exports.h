/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Exports that some kernels keep for KVM's own modules. symbol_get() would hand
 * them out all the same, so nothing but this header may ask it for one.
 */
#ifndef PMUEXT_EXPORTS_H
#define PMUEXT_EXPORTS_H

#include <linux/module.h>
#include <linux/perf_event.h>

#include "probes.h"

#if defined(RESTRICTED_PERF_GET_X86_PMU_CAPABILITY) || defined(RESTRICTED_PERF_GUEST_GET_MSRS) || \
	defined(RESTRICTED_KVM_MMU_PAGE_FAULT) || defined(RESTRICTED_KVM_MAKE_ALL_CPUS_REQUEST) || \
	defined(RESTRICTED_KVM_PMU_CAP)
#define PMUEXT_MAY_ACT_FOR_KVM	false
/* The callers are never reached, and must not import the symbols. */
#define perf_get_x86_pmu_capability(capability)	((void)(capability))
#define perf_guest_get_msrs(nr, data)		({ *(nr) = 0; (void)(data); NULL; })
#else
#define PMUEXT_MAY_ACT_FOR_KVM	true
#endif

/* NULL if kvm.ko is not loaded. It then stays, until __symbol_put(). */
static inline void *pmuext_get_kvm_symbol(const char *name)
{
	return PMUEXT_MAY_ACT_FOR_KVM ? __symbol_get(name) : NULL;
}

/* Some distributions export it. It is in the kernel proper, so there is no reference to put. */
static inline void *pmuext_find_task_work_add(void)
{
#ifdef RESTRICTED_TASK_WORK_ADD
	return NULL;
#else
	return __symbol_get("task_work_add");
#endif
}

#endif /* PMUEXT_EXPORTS_H */
