/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing a guest's PEBS event back from perf's error state. */
#ifndef PMUEXT_PEBS_REVIVE_H
#define PMUEXT_PEBS_REVIVE_H

/* A pinned event has just failed, and may take this task's with it. IRQs off. */
void pebs_revive_current_later(void);

/* For events that failed while nobody was looking. */
void pebs_revive_all_later(void);

/* Once neither of those can be called any more. Sleeps. */
void pebs_revive_stop(void);

#endif /* PMUEXT_PEBS_REVIVE_H */
