/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning the model's CPUs into others.  The built-in driver read CPUID at boot,
 * so only pmuext sees the change, at its next load or when the CPU comes online.
 */
#ifndef SELFTESTS_PT_CPUS_H
#define SELFTESTS_PT_CPUS_H

/* @cpu may be MACHINE_ALL_CPUS. */

/* Offers every feature that a config can ask for. */
void pt_cpu_make_rich(int cpu);
/* As in the profile pt-liar. */
void pt_cpu_make_liar(int cpu);
/* As CPU 1 in the profile pt-uneven: no MTC, one range, and fewer periods. */
void pt_cpu_make_weak(int cpu);
void pt_cpu_make_single_entry(int cpu);

#endif
