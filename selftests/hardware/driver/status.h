/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the module's features, as it was while the module was loaded. */
#ifndef HARDWARE_STATUS_H
#define HARDWARE_STATUS_H

#include <stdbool.h>

/* Also reports each as a fact. */
void status_read(void);
/* Why @feature cannot be tested, or NULL. */
const char *status_obstacle(const char *feature);
/* Whether any is off, as by a parameter that the administrator has set. */
bool status_any_off(void);

#endif
