/* SPDX-License-Identifier: GPL-2.0 */
/* Running the user's command so that its caller need not know we are there. */
#ifndef TOOLS_CHILD_H
#define TOOLS_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <time.h>

#include "util.h"

struct child {
	pid_t pid;
	/* As from waitpid(), once it has ended. */
	int status;
	/* What we inherited, and so the command should. */
	sigset_t mask;
	sighandler_t on_sigchld;
	/* Signals that came while there was no child to share them. */
	sigset_t early;
};

/* Becomes the command, or exits as a shell would: with 127 or 126. */
__noreturn void child_exec(char **argv);

/*
 * From here on, signals are kept for the child and cannot end this process.
 * Call it before making anything that must be cleaned up.
 */
void child_prepare(struct child *child);

/* Returns 0, or -1 with errno set.  The child is killed if we are. */
int child_start(struct child *child, char **argv);

/* Both of those, for a caller with nothing to clean up.  An error exits. */
void child_launch(struct child *child, char **argv);

/*
 * Waits for one signal, or for @timeout unless that is NULL, and passes the
 * signal on.  Returns whether the child has ended; call it until it has.
 */
bool child_wait(struct child *child, const struct timespec *timeout);

/* Ends as the child did, with its exit status or by its signal. */
__noreturn void child_mimic_end(const struct child *child);

#endif
