/* SPDX-License-Identifier: GPL-2.0 */
/* The report, in KTAP, and its summary on the terminal. */
#ifndef HARDWARE_REPORT_H
#define HARDWARE_REPORT_H

#include "ktap.h"

void report_open(void);

/* Scrubs the value. */
__printf(2, 3) void report_fact(const char *name, const char *fmt, ...);

/* This reaches the disk, so that the report names a test that hangs the machine. */
void report_begin(const char *test);
/* A line about the test that has begun, which is scrubbed. */
__printf(1, 2) void report_detail(const char *fmt, ...);
void report_result(const char *test, bool ok);
__printf(2, 3) void report_skip(const char *test, const char *fmt, ...);
/* For a test that no real machine runs, of which the terminal is not told. */
void report_exclusion(const char *test, const char *reason);

/* Returns the exit status. */
int report_close(void);

#endif
