/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_KALLSYMS_H
#define SELFTESTS_KALLSYMS_H

#include <stdint.h>

/*
 * The addresses of @count functions, found in one pass.  That is slow for those
 * late in the list, such as a module's.  An unknown name ends the test.
 */
void kallsyms_find(const char *const names[], uint64_t addresses[], int count);

/* The addresses of a loaded module's first and last functions, which no other code lies between. */
void kallsyms_span(const char *module, uint64_t *first, uint64_t *last);

#endif
