/* SPDX-License-Identifier: GPL-2.0 */
/* Watching every CPU's SMIs through the module's perf events. */
#ifndef TOOLS_SMI_WATCH_H
#define TOOLS_SMI_WATCH_H

#include "smi_tally.h"
#include "tracepoint.h"

/* In the order of starting, so that each covers all that the later ones do. */
enum smi_counter { SMI_COUNT, SMI_INVALID_WINDOWS, SMI_NS, SMI_COUNTERS };

enum smi_cpu_state { SMI_CPU_ONLINE, SMI_CPU_WENT_OFFLINE, SMI_CPU_OFFLINE };

struct smi_cpu {
	int number;
	enum smi_cpu_state state;
	/* Why its SMIs are only counted; NULL if they are timed, or it is offline. */
	const char *untimed;
	uint64_t watched_ns;
	struct smi_tally tally;

	/* Negative where not open. */
	int counters[SMI_COUNTERS];
	struct tracepoint_reader records;
	struct smi_cpu *next;
};

struct smi_watch {
	struct smi_cpu *cpus;
	struct tracepoint_field count, duration_ns, error_ns, fault;
};

static inline bool smi_cpu_is_timed(const struct smi_cpu *cpu)
{
	return cpu->state != SMI_CPU_OFFLINE && !cpu->untimed;
}

/* Exits, saying why, unless SMIs can at least be counted. */
void smi_watch_start(struct smi_watch *watch);

/* Takes the records that have come, without a system call. */
void smi_watch_collect(struct smi_watch *watch);

/* Completes the tallies, and gives the hardware counters back. */
void smi_watch_stop(struct smi_watch *watch);

#endif
