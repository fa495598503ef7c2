/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace hardware of each CPU: what it can do, and whose it is. The caller
 * holds off hotplug and serialises all calls but those for the capabilities.
 */
#ifndef PMUEXT_PT_CPUS_H
#define PMUEXT_PT_CPUS_H

#include "caps.h"

struct pmu;

#define PT_NO_BUILTIN	(-1)
#define PT_WHY_VMX	"is in VMX operation, where it cannot trace"

/* A CPU has come online, or is going. One that goes has been released. */
void pt_cpu_add(unsigned int cpu);
void pt_cpu_remove(unsigned int cpu);

/*
 * @pmu is registered, which fixes the kind of ToPA and the most ranges.
 * @builtin_type is that of the kernel's own PT PMU.
 */
void pt_cpus_settle(const struct pmu *pmu, int builtin_type);

/*
 * Lock the built-in driver out, and probe the CPU if that is still to do. Doing
 * it again is harmless. On an error, *@why ends a sentence about the CPU, or is
 * NULL if the guard was refused. Either way, release() has to follow some time.
 */
int pt_cpu_take(unsigned int cpu, const char **why);

/* Let events trace on a CPU that was taken without an error. */
void pt_cpu_attach(unsigned int cpu);
bool pt_cpu_is_attached(unsigned int cpu);

/* Stop tracing, and leave the registers as they were found. */
void pt_cpu_release(unsigned int cpu);

/*
 * Whether this CPU, which is taken, can trace with @ctl. With IRQs off. The
 * errors are those of pt_dry_run().
 */
int pt_cpu_try(u64 ctl);

/*
 * What all online CPUs have in common, in any process context. The result is
 * false if one has yet to be probed, and is taken at the word of its CPUID.
 */
bool pt_cpus_caps(struct pt_caps *caps);
u32 pt_cpus_cap(enum pt_cap cap);

#endif /* PMUEXT_PT_CPUS_H */
