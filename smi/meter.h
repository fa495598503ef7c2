/* SPDX-License-Identifier: GPL-2.0 */
/* The succession of windows on each CPU, which all users share. */
#ifndef PMUEXT_SMI_METER_H
#define PMUEXT_SMI_METER_H

#include "counters.h"
#include "window.h"

/**
 * struct smi_setup - what one CPU's meter has to work with
 * @counters: without those that the machine needs, windows are invalid
 * @on: whether it may use its timer
 * @traced: whether the tracepoint is among its watchers
 */
struct smi_setup {
	struct smi_counters counters;
	bool on;
	bool traced;
};

/* @starved is called from a timer, whenever a window had no counter. */
void smi_meters_init(void (*starved)(void));

/* For an online CPU. New counters may only replace none, and none the old. */
void smi_meter_configure(unsigned int cpu, const struct smi_setup *setup);

/*
 * The rest act on this CPU. Windows count only while they have a watcher; these
 * two close one, and need IRQs off.
 */
void smi_meter_watch(void);
void smi_meter_unwatch(void);

/* Close a window, in any context. In an NMI, the totals stay as they are. */
void smi_meter_update(void);
u64 smi_meter_total(enum smi_total total);

/* On the last CPU, with IRQs off: the sleep itself is in no window. */
void smi_meter_suspend(void);
void smi_meter_resume(void);

/* A probe for the sched_switch tracepoint, so that a window has one task. */
void smi_on_switch(void *unused, bool preempt, struct task_struct *prev,
		   struct task_struct *next, unsigned int prev_state);

#endif /* PMUEXT_SMI_METER_H */
