/* SPDX-License-Identifier: GPL-2.0 */
/* Access to MSRs and CPUID, under the names that the newest kernels have. */
#ifndef PMUEXT_COMPAT_CPU_H
#define PMUEXT_COMPAT_CPU_H

#include <linux/processor.h>
#include <asm/msr.h>

#include "probes.h"

#ifdef HAVE_CPUID_API_HEADER
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_WRMSRQ
#define rdmsrq			rdmsrl
#define rdmsrq_safe		rdmsrl_safe
#define rdmsrq_safe_on_cpu	rdmsrl_safe_on_cpu
#define wrmsrq			wrmsrl
#define wrmsrq_safe		wrmsrl_safe
#endif

#endif /* PMUEXT_COMPAT_CPU_H */
