/* SPDX-License-Identifier: GPL-2.0 */
/* All that a run may change on the machine: two modules, and one CPU. */
#ifndef HARDWARE_STATE_H
#define HARDWARE_STATE_H

#include <stdbool.h>

/* Exits if another run is under way, since each would undo the other's work. */
void state_lock(void);
void state_unlock(void);

void state_remember(void);
bool state_had_pmuext(void);
/* May be repeated.  Returns what it could not put back, or NULL. */
const char *state_restore(void);

#endif
