/* SPDX-License-Identifier: GPL-2.0 */
/* Host settings that often take mappings away from a guest, even from locked RAM. */
#ifndef TOOLS_PINNED_SETTINGS_H
#define TOOLS_PINNED_SETTINGS_H

#include <sys/types.h>

#include "advice.h"

/* Those that are on, and that reach this VMM. */
struct advice *pinned_advise_on_settings(pid_t pid);

#endif
