/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's contexts, which differ between kernels. Above all, what a PMU has to do so
 * that none points at it once the module has gone.
 */
#ifndef PMUEXT_PERF_CONTEXT_H
#define PMUEXT_PERF_CONTEXT_H

#include <linux/perf_event.h>

/* For event_init() in perf_sw_context, before it accepts an event. May sleep. */
int pmuext_prepare_context(struct perf_event *event);

/* In place of perf_pmu_unregister(), at unload. */
void pmuext_unregister_pmu(struct pmu *pmu);

/*
 * For one in perf_invalid_context: whether it has events on @cpu. That includes
 * software events that joined one of its groups, and stay when the group has gone.
 */
bool pmuext_pmu_has_events(const struct pmu *pmu, unsigned int cpu);

/* The context of @task that holds events of the CPU's counters, if any. Under RCU. */
struct perf_event_context *pmuext_counter_context(struct task_struct *task);

#endif /* PMUEXT_PERF_CONTEXT_H */
