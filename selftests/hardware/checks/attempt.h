/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a verdict on a machine that has other work to do. */
#ifndef HARDWARE_ATTEMPT_H
#define HARDWARE_ATTEMPT_H

#include <stdint.h>

#include "check.h"

#define NS_PER_MS	1000000ULL
#define TOO_BUSY	"this CPU is too busy; try another with --cpu"

enum outcome {
	HELD,
	/* It did not hold, but something that we cannot see may have interfered. */
	MISSED,
	/* It did not hold, and no interference could explain that. */
	BROKEN,
	DISTURBED,
	UNTESTABLE,
};

/* These return their outcome, and keep @why for the skip. */
enum outcome disturbed(const char *why);
enum outcome untestable(const char *why);

/*
 * Reports one result.  It repeats @experiment until that holds, or has missed several
 * times, and skips if it is always disturbed.
 */
__printf(3, 4) void attempt(enum outcome (*experiment)(long), long argument, const char *fmt, ...);

uint64_t now_ns(void);
/* How often this thread has left its CPU. */
long context_switches(void);

#endif
