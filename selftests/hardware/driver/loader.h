/* SPDX-License-Identifier: GPL-2.0 */
/* The module under test.  These run in a test's process, which a failure ends. */
#ifndef HARDWARE_LOADER_H
#define HARDWARE_LOADER_H

/* That of --module, or else the installed one with the administrator's parameters. */
void loader_load(void);
/* Sets PMUEXT_KO, for a selftest that loads the module itself. */
void loader_export(void);

#endif
