/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Guards: disabled events of the kernel's own drivers, held for what their mere
 * existence does. Creating or releasing one takes the mutex of a CPU's perf
 * context, so the caller holds no such mutex.
 */
#ifndef PMUEXT_PT_GUARD_H
#define PMUEXT_PT_GUARD_H

#include <linux/perf_event.h>

int pt_guards_start(void);
void pt_guards_stop(void);

/* An event of the core PMU, or an error pointer. */
struct perf_event *pt_guard_core(int cpu);
void pt_unguard_core(struct perf_event *guard);

/*
 * An event of the built-in PT driver, whose PMU has @type; or an error pointer,
 * with -EBUSY if that driver is in use. The caller serialises these two.
 */
struct perf_event *pt_guard_builtin(int type, int cpu);
void pt_unguard_builtin(struct perf_event *guard);

/* Whether a new event, which perf has counted, would get past the guards. */
bool pt_guards_refuse(const struct perf_event *event);

#endif /* PMUEXT_PT_GUARD_H */
