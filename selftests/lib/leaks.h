/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_LEAKS_H
#define SELFTESTS_LEAKS_H

/* Reports whether kmemleak finds anything, on a kernel that has it. */
void leaks_check(void);

/* All memory in use but for programs and caches, once what is freed late has gone. */
long leaks_kernel_kb(void);

#endif
