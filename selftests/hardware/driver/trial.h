/* SPDX-License-Identifier: GPL-2.0 */
/* Running one test, and turning what happened into its result in the report. */
#ifndef HARDWARE_TRIAL_H
#define HARDWARE_TRIAL_H

#include <stdbool.h>

/* How much of a test's KTAP goes into the report. */
enum trial_detail {
	/* Its results and comments, which were written with the report in mind. */
	TRIAL_ALL,
	/* Only the names of its failures. */
	TRIAL_FAILURES,
};

/* Returns whether it passed.  @body prints KTAP, and exits as a kselftest does. */
bool trial_run(const char *test, enum trial_detail detail, void (*body)(const void *),
	       const void *argument);

/* Why no more tests may run, or NULL. */
const char *trial_obstacle(void);

#endif
