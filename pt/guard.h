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

/* An event of the PMU @type, with a config of 0, or an error pointer. */
struct perf_event *pt_guard_create(int type, int cpu);

/* Takes NULL too. */
void pt_guard_release(struct perf_event *guard);

#endif /* PMUEXT_PT_GUARD_H */
