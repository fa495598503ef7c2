/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_KALLSYMS_H
#define SELFTESTS_KALLSYMS_H

#include <stdint.h>

/*
 * The addresses of @count functions, found in one pass.  That is slow for those
 * late in the list, such as a module's.  An unknown name ends the test.
 */
void kallsyms_find(const char *const names[], uint64_t addresses[], int count);

#endif
