/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HARDWARE_SCRUB_H
#define HARDWARE_SCRUB_H

#include <stdio.h>

/*
 * Writes @text, less whatever looks as if it could identify the machine or its
 * users.  The report is made of chosen facts; this is for those that surprise us.
 */
void scrub(FILE *out, const char *text);

#endif
