/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A dump of the flight recorder as lines of text, which docs/flight-recorder.md
 * describes. This also compiles in user space.
 */
#ifndef PMUEXT_PT_FLIGHT_FORMAT_H
#define PMUEXT_PT_FLIGHT_FORMAT_H

#include <linux/types.h>

/* The limits of a dump. Together they give PT_FLIGHT_MAX_LINES. */
#define PT_FLIGHT_FIRST_BYTES	8192
#define PT_FLIGHT_OTHER_BYTES	4096
#define PT_FLIGHT_MAX_TRACES	4
#define PT_FLIGHT_MODULE_LINES	48
#define PT_FLIGHT_MAX_LINES	198

/* With the newline that a log adds. */
#define PT_FLIGHT_LINE_SIZE	256

#define PT_FLIGHT_MAX_MODULES	320
#define PT_FLIGHT_NR_SYMBOLS	4
#define PT_FLIGHT_NAME_SIZE	65
#define PT_FLIGHT_BUILD_ID_SIZE	20

/**
 * struct pt_flight_module - where a module's code is
 * @name: its name, with ".init" for the code that starts it
 * @base: the low half of the address; the high half is all ones
 * @size: in bytes
 * @sum: of the offsets of its symbols, which tells one build from another
 */
struct pt_flight_module {
	char name[PT_FLIGHT_NAME_SIZE];
	u32 base;
	u32 size;
	u32 sum;
};

struct pt_flight_trace {
	unsigned int cpu;
	unsigned int size;
	const u8 *data;
};

struct pt_flight_symbol {
	const char *name;
	u64 address;
};

/**
 * struct pt_flight_dump - all that goes to the log
 * @id: tells its lines from those of any other dump
 * @cause: "oops" or "panic"
 * @cpu: where that happened
 * @nr_cpus: how many were online
 * @hook: the instruction at which the kernel called the recorder
 * @ip: the instruction that faulted, if @has_ip
 * @has_ip: false for a panic
 * @release: the kernel's
 * @build_id: the kernel's, in hex, or empty
 * @symbols: functions that give its offset, and tell it from another build
 * @nr_traces: the length of @traces
 * @traces: that of @cpu comes first, even if it is empty
 * @nr_modules: how many there are, which may be more than @modules holds
 * @modules: in any order
 */
struct pt_flight_dump {
	u32 id;
	const char *cause;
	unsigned int cpu;
	unsigned int nr_cpus;
	u64 hook;
	u64 ip;
	bool has_ip;
	char release[PT_FLIGHT_NAME_SIZE];
	char build_id[2 * PT_FLIGHT_BUILD_ID_SIZE + 1];
	struct pt_flight_symbol symbols[PT_FLIGHT_NR_SYMBOLS];
	unsigned int nr_traces;
	struct pt_flight_trace traces[PT_FLIGHT_MAX_TRACES];
	unsigned int nr_modules;
	struct pt_flight_module modules[PT_FLIGHT_MAX_MODULES];
};

/* Gives @print each line, without a newline. In any context, one call at a time. */
void pt_flight_format(const struct pt_flight_dump *dump, void (*print)(const char *line));

#endif /* PMUEXT_PT_FLIGHT_FORMAT_H */
