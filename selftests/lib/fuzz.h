/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fuzzer's calls.  Each draws from a generator that is seeded anew for it, so which call
 * is made follows from the seed and its own number alone.
 */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ktap.h"

#define FUZZ_CPUS		2
#define FUZZ_REPLUGGED_CPU	1
#define FUZZ_MAX_PMUS		32

#define FUZZ_COUNT(array)	(sizeof(array) / sizeof((array)[0]))
#define FUZZ_PICK(array)	((array)[fuzz_below(FUZZ_COUNT(array))])

/* Shared by all workers.  It shows that the calls got somewhere. */
struct fuzz_tally {
	struct {
		char name[32];
		bool ours;
		unsigned long opened, refused;
	} pmus[FUZZ_MAX_PMUS];
	unsigned long grouped, aux_maps, aux_bytes, filters, files_written, guest_writes;
	unsigned long hotplugs, unloads;
	/* System calls that open or use an event, a buffer or our files, and a guest's writes. */
	unsigned long calls;
	/* PMUs get new types when this rises. */
	unsigned long loads;
};

extern struct fuzz_tally *fuzz_tally;
extern bool fuzz_verbose;

#define fuzz_count(field)	__atomic_add_fetch(&fuzz_tally->field, 1, __ATOMIC_RELAXED)

/* A call, and how often it is made.  A list of them ends with an empty one. */
struct fuzz_call {
	void (*make)(void);
	unsigned int weight;
	bool needs_root;
};

extern const struct fuzz_call fuzz_event_calls[], fuzz_system_calls[], fuzz_guest_calls[];

void fuzz_seed(uint64_t seed);
uint64_t fuzz_bits(void);
unsigned int fuzz_below(unsigned int limit);
bool fuzz_one_in(unsigned int count);
/* Such as 0, one bit, a run of bits, or one off from those. */
uint64_t fuzz_edge(void);

/* With fuzz_verbose, prints the call that is about to be made. */
__printf(1, 2) void fuzz_log(const char *fmt, ...);

/* Loads the module with every feature, and counts that. */
void fuzz_load(void);

/* Once, with the module loaded and before there are workers. */
void fuzz_find_pmus(void);
void fuzz_find_files(void);

/* A child of this worker that may be traced and made to wait, or 0 if that one is not there. */
pid_t fuzz_some_child(void);
void fuzz_end_children(void);
void fuzz_close_events(void);

#endif
