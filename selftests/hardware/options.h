/* SPDX-License-Identifier: GPL-2.0 */
/* What the user has asked for, and allowed. */
#ifndef HARDWARE_OPTIONS_H
#define HARDWARE_OPTIONS_H

#include <stdbool.h>

#define EXIT_TROUBLE	2
#define NO_CPU		(-1)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

struct options {
	const char *output;
	const char *module;	/* NULL for the installed one */
	const char *command;	/* NULL for the one in PATH */
	int cpu;
	int smi_wait_s;
	int timeout_s;
	bool list;
	char **patterns;

	/* These allow what may disturb the machine. */
	int hotplug_cpu;
	bool pinned_guest;
	bool raise_smis;
	bool write_msrs;
};

extern struct options options;

/* Exits on --help and on a mistake. */
void options_parse(int argc, char **argv);
bool options_select(const char *test);

#endif
