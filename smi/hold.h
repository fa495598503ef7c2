/* SPDX-License-Identifier: GPL-2.0 */
/* A user's hold on the measuring. With none, there is no counter, timer or probe. */
#ifndef PMUEXT_SMI_HOLD_H
#define PMUEXT_SMI_HOLD_H

#define SMI_ALL_CPUS	(-1)

struct smi_hold;

int smi_holds_start(void);
void smi_holds_stop(void);

/*
 * For event_init(), with no perf context's mutex held. On failure, @culprit is
 * a CPU that could not get its counters, or SMI_ALL_CPUS.
 */
struct smi_hold *smi_hold_get(int cpu, int *culprit);

/*
 * These two take no lock. They have had their effect when the current task
 * next returns to user space.
 */
struct smi_hold *smi_hold_get_for_tracing(void);
void smi_hold_put(struct smi_hold *hold);

#endif /* PMUEXT_SMI_HOLD_H */
