/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watching this CPU's clocks in short windows.  They are read through the kernel's own
 * PMUs, so that what the module makes of them plays no part.
 */
#ifndef HARDWARE_WATCH_H
#define HARDWARE_WATCH_H

#include <stdbool.h>
#include <stdint.h>

#define WATCH_KEPT	16

struct window {
	int64_t tsc, aperf, cycles, mperf, ref;
	uint64_t smis;
	/* In TSC ticks: the window with its edges, and the longest pause in its spinning. */
	int64_t span, stall;
	bool raised;
};

struct windows {
	struct window at[WATCH_KEPT];
	int count;
};

struct watch {
	/* Set by the caller. */
	bool sleeps, wants_smis;
	void (*visit)(const struct window *window);

	/* The first of each kind in which nothing else paused the counters or the thread. */
	struct windows quiet, with_smis;
};

/* Call one first.  The second sees only SMIs, @span and @stall. */
void watch_open_clocks(void);
void watch_open_count(void);

/* Skips the check if it gets too few quiet windows. */
void watch_run(struct watch *watch);
/* Skips it if no SMI was seen. */
void watch_require_smis(const struct watch *watch);
int64_t watch_median(const struct windows *windows, int64_t (*measure)(const struct window *));

#endif
