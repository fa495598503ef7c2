/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loading pmuext and the kernel's own modules.  A failure ends the test.
 * Whatever a test loads here is unloaded when it exits.
 */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include <stdbool.h>

#define PMUEXT_SYSFS	"/sys/kernel/pmuext"

bool module_is_loaded(const char *name);

/* Loads one of the kernel's modules unless it is there.  Keeps @name. */
void module_require(const char *name);
/* Unloads it, if it is there, but not what it depends on. */
void module_remove(const char *name);

/* Skips the whole test if somebody else has loaded pmuext. */
void pmuext_require_absent(void);
/* Loads $PMUEXT_KO.  @parameters are as for insmod, and may be empty. */
void pmuext_load(const char *parameters);
/* Loads it with its defaults, and ends the test unless @feature is active. */
void pmuext_load_feature(const char *feature);
/* Returns 0 or a negative errno. */
int pmuext_try_unload(void);
void pmuext_unload(void);
/* Keeps trying for a few seconds, since the last references may go in the background. */
bool pmuext_unloads_soon(void);

#endif
