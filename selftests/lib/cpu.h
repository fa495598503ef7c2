/* SPDX-License-Identifier: GPL-2.0 */
/* Where and when the calling thread runs.  A failure ends the test. */
#ifndef SELFTESTS_CPU_H
#define SELFTESTS_CPU_H

#include <stdbool.h>

/* New threads and processes inherit this. */
void cpu_pin(int cpu);

/*
 * Keeps ordinary tasks from preempting the thread, so that they run only while
 * it sleeps.  New threads and processes do not inherit this.
 */
void cpu_take_priority(void);

void cpu_set_online(int cpu, bool online);

#endif
