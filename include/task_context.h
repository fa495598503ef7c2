/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a PMU in perf_sw_context has to do, so that no task's perf context points
 * at it once the module has gone.
 */
#ifndef PMUEXT_TASK_CONTEXT_H
#define PMUEXT_TASK_CONTEXT_H

#include <linux/perf_event.h>

/* For event_init(), before it accepts an event. May sleep. */
int pmuext_prepare_context(struct perf_event *event);

/* In place of perf_pmu_unregister(), at unload. */
void pmuext_unregister_pmu(struct pmu *pmu);

#endif /* PMUEXT_TASK_CONTEXT_H */
