/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_LEAKS_H
#define SELFTESTS_LEAKS_H

/* Reports whether kmemleak finds anything, on a kernel that has it. */
void leaks_check(void);

#endif
