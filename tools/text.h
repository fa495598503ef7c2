/* SPDX-License-Identifier: GPL-2.0 */
/* Printing strings that others control. */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include <stdio.h>
#include <stdlib.h>

#include "util.h"

/*
 * Bytes that are no visible character in the user's locale are written as
 * \xNN, and a backslash as two, so @text can neither drive the terminal nor
 * forge a line.  Returns the number of columns taken.
 */
int text_print(FILE *out, const char *text);

/* Formats one line, and prints it as text_print() does. */
__printf(2, 3) void text_line(FILE *out, const char *fmt, ...);

/* The same for warnx() and errx(). */
#define text_say(fmt, ...) text_line(stderr, "pmuext: " fmt, ##__VA_ARGS__)
#define text_fail(...) (text_say(__VA_ARGS__), exit(EXIT_FAILURE))

/* Says "@problem '@text'" on standard error, and what errno means. */
void text_warn(const char *problem, const char *text);

#endif
