/* SPDX-License-Identifier: GPL-2.0 */
/* One cgroup for a test's events.  A failure ends the test. */
#ifndef SELFTESTS_CGROUP_H
#define SELFTESTS_CGROUP_H

/* Returns the descriptor that PERF_FLAG_PID_CGROUP needs. */
int cgroup_create(void);
void cgroup_destroy(int fd);

/* These move the calling process, the second to the root. */
void cgroup_enter(void);
void cgroup_leave(void);

#endif
