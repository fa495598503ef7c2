/* SPDX-License-Identifier: GPL-2.0 */
/* The two kinds of test.  Each function covers those that the user has selected. */
#ifndef HARDWARE_SUITE_H
#define HARDWARE_SUITE_H

#include <stdio.h>

/* The lists return how many there are, and print nothing if @out is NULL. */
unsigned int assumptions_list(FILE *out);
unsigned int selftests_list(FILE *out);

/* Needs the module loaded. */
void assumptions_run(void);
/* Needs the machine as it was found. */
void selftests_run(void);

#endif
