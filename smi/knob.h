/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's one setting: whether counters freeze in SMM. */
#ifndef PMUEXT_SMI_KNOB_H
#define PMUEXT_SMI_KNOB_H

#include <linux/cpumask.h>
#include <linux/perf_event.h>

/* @ours is any registered PMU. Starting changes no bit. */
int smi_knob_start(const struct pmu *ours);
void smi_knob_stop(void);

/* These sleep, and all but the first take the CPU hotplug lock. */
bool smi_knob_get(void);
int smi_knob_set(bool freeze);
/* Leave in @cpus those online whose bit is @frozen. Needs the capability. */
void smi_knob_select(struct cpumask *cpus, bool frozen);

/* On the last CPU, with IRQs off. */
void smi_knob_suspend(void);
void smi_knob_resume(void);

#endif /* PMUEXT_SMI_KNOB_H */
