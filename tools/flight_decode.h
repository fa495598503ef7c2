/* SPDX-License-Identifier: GPL-2.0 */
/* pmuext flight decode. */
#ifndef TOOLS_FLIGHT_DECODE_H
#define TOOLS_FLIGHT_DECODE_H

#include <stdbool.h>

/* The paths are NULL for standard input, and for the running kernel. */
struct flight_request {
	const char *log, *kernel, *symbols;
	bool json;
};

/* Prints the report, and returns the exit status. */
int flight_decode(const struct flight_request *request);

#endif
