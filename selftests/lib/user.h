/* SPDX-License-Identifier: GPL-2.0 */
/* Acting for a while as a user without privilege.  A failure ends the test. */
#ifndef SELFTESTS_USER_H
#define SELFTESTS_USER_H

/* Meanwhile perf_event_paranoid is 2, so such a user may trace their own tasks. */
void user_drop_privilege(void);
void user_regain_privilege(void);

#endif
