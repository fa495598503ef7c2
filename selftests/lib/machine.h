/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model's truths and knobs, for tests.  docs/machine.md lists the names.
 * On real hardware there are none: check machine_present() and skip.
 */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <stdbool.h>

#include "../machine/call.h"

bool machine_present(void);

/*
 * @cpu may be MACHINE_ALL_CPUS, for the sum or to set each.  An unknown name
 * ends the program.
 */
uint64_t machine_get(const char *name, int cpu);
void machine_set(const char *name, int cpu, uint64_t value);

#endif /* SELFTESTS_MACHINE_H */
