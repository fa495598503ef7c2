/* SPDX-License-Identifier: GPL-2.0 */
/* Running one test in a process that may crash, hang or leave others behind. */
#ifndef HARDWARE_CHILD_H
#define HARDWARE_CHILD_H

#include <signal.h>
#include <stdbool.h>

/* The signal that asked us to stop, or 0. */
extern volatile sig_atomic_t interruption;

enum child_end {
	CHILD_EXITED,
	CHILD_TIMED_OUT,
	CHILD_INTERRUPTED,
	CHILD_UNKILLABLE,
};

struct child {
	enum child_end end;
	int status;		/* as from wait() */
	char *output;		/* the start of its standard output, until the next run */
};

void child_catch_signals(void);
/* @body does not return.  When this does, so have all of its descendants. */
struct child child_run(void (*body)(const void *), const void *argument);

#endif
