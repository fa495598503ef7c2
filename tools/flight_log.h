/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder's dumps, gathered from the lines of a log. */
#ifndef TOOLS_FLIGHT_LOG_H
#define TOOLS_FLIGHT_LOG_H

#include <stdbool.h>
#include <stdio.h>

#include "util.h"

/* From @first to @last, inclusive.  A list of them is in order. */
struct flight_range {
	size_t first, last;
	struct flight_range *next;
};

struct flight_trace {
	unsigned int cpu;
	size_t size;
	uint8_t *bytes;
	/* The bytes that no line gave. */
	struct flight_range *missing;
};

/* A function of the kernel, or a module's code, which alone has @size and @sum. */
struct flight_place {
	const char *name;
	uint64_t address;
	uint32_t size, sum;
};

struct flight_dump {
	uint32_t id;
	/* The fields of each line, or NULL.  Line 1 is at index 0. */
	char **lines;
	size_t nr_lines;
	struct flight_range *missing;

	/* From a "fault" line.  With none, @cause is NULL and there are no traces. */
	const char *cause;
	unsigned int cpu, nr_online;
	uint64_t hook, ip;
	bool has_ip;
	unsigned int modules_listed, modules_loaded;
	struct flight_trace *traces;
	size_t nr_traces;

	/* From a "kernel" line.  With none, @release is NULL.  @build_id may be empty. */
	const char *release, *build_id;
	struct flight_place *symbols;
	size_t nr_symbols;

	struct flight_place *modules;
	size_t nr_modules;

	struct flight_dump *next;
};

struct flight_log {
	/* In the order in which they first appear. */
	struct flight_dump *dumps;
	/* Lines of the recorder that are cut short or altered, and those of another format. */
	size_t damaged, foreign;
};

/* Returns false, with errno set, if @in cannot be read. */
bool flight_log_read(struct flight_log *log, FILE *in);

#endif
