/* SPDX-License-Identifier: GPL-2.0 */
/* Printing strings that others control. */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include <stdio.h>

/*
 * Bytes that are no visible character in the user's locale are written as
 * \xNN, and a backslash as two, so @text can neither drive the terminal nor
 * forge a line.  Returns the number of columns taken.
 */
int text_print(FILE *out, const char *text);

/* Says "@problem '@text'" on standard error, and what errno means. */
void text_warn(const char *problem, const char *text);

#endif
