/* SPDX-License-Identifier: GPL-2.0 */
/* Acting for a while as a user without privilege.  A failure ends the test. */
#ifndef SELFTESTS_USER_H
#define SELFTESTS_USER_H

#define NOBODY		65534
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"

/* Meanwhile perf_event_paranoid has this value. */
void user_drop_privilege_at(int paranoid);
void user_regain_privilege(void);

/* At a level where such a user may trace their own tasks. */
static inline void user_drop_privilege(void)
{
	user_drop_privilege_at(2);
}

#endif
