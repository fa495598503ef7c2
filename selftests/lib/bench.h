/* SPDX-License-Identifier: GPL-2.0 */
/* Costs in instructions, as the emulated machine counts them. */
#ifndef SELFTESTS_BENCH_H
#define SELFTESTS_BENCH_H

/* Does the measured operation @times times, on the calling thread's CPU. */
typedef void bench_fn(void *context, unsigned int times);

/*
 * The instructions that one operation takes on the caller's CPU, to which it
 * must be pinned.  Interrupts and the fixed cost of a call to @fn are left out.
 */
double bench_instructions(bench_fn *fn, void *context);

/* One row of the table.  @limit is like "<=1.01x", "<=400" or "-". */
void bench_report(const char *description, double stock, double pmuext,
		  const char *limit);

#endif
