/* SPDX-License-Identifier: GPL-2.0 */
/* A loop whose every event is known in advance. */
#ifndef SELFTESTS_LOOP_H
#define SELFTESTS_LOOP_H

#define LOOP_INSTRUCTIONS	7
#define LOOP_LOADS		1
#define LOOP_STORES		3
#define LOOP_BRANCHES		2

#ifndef __ASSEMBLER__
#include <stdint.h>

/* The counts above are for each of @rounds, which must not be 0. */
void loop_run(uint64_t rounds);
/* The address of the loop's only load. */
extern const char loop_load[];
#endif

#endif
