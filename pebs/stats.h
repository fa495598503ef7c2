/* SPDX-License-Identifier: GPL-2.0 */
/* Each CPU's running totals, which the pebs_guest PMU reads. */
#ifndef PMUEXT_PEBS_STATS_H
#define PMUEXT_PEBS_STATS_H

#include <linux/percpu.h>
#include <asm/tsc.h>

/* An event's number is a kind plus an index. These are ABI: only append. */
enum pebs_kind {
	PEBS_ENTRIES	= 0x00,		/* by outcome */
	PEBS_TIME	= 0x10,		/* by outcome */
	PEBS_DECISIONS	= 0x20,
};

enum pebs_outcome {
	PEBS_WANTED,			/* the sum of the rest, made when it is read */
	PEBS_ACTIVE,
	PEBS_LOST_CROSS_MAPPED,
	PEBS_LOST_HOST_PEBS,
	PEBS_LOST_UNSCHEDULED,
	PEBS_LOST_NO_EVENT,
	PEBS_LOST_UNSUPPORTED,
	PEBS_LOST_UNSAFE_MEMORY,
	PEBS_NR_OUTCOMES
};

enum pebs_decision {
	PEBS_PLACED,
	PEBS_HOST_MOVED,
	PEBS_YIELD_PINNED,
	PEBS_YIELD_SLICE,
	PEBS_HOST_DEFERRED,
	PEBS_CONSTRAINT_EMPTY,
	PEBS_NR_DECISIONS
};

/**
 * struct pebs_stats - written by its own CPU, with IRQs off
 * @entries: guest counters at VM entries
 * @ticks: their time in the guest, by the TSC
 * @decisions: those of the scheduler
 * @stay: a byte for each outcome from PEBS_ACTIVE on: its counters in this stay
 * @entered: when this stay in the guest began
 * @pending: decisions since the last VM entry
 * @pending_for: the thread that they concern, or NULL; never dereferenced
 */
struct pebs_stats {
	u64 entries[PEBS_NR_OUTCOMES];
	u64 ticks[PEBS_NR_OUTCOMES];
	u64 decisions[PEBS_NR_DECISIONS];
	u64 stay;
	u64 entered;
	u32 pending[PEBS_NR_DECISIONS];
	const struct task_struct *pending_for;
};

DECLARE_PER_CPU(struct pebs_stats, pebs_stats);
extern bool pebs_stats_watched;

/* Decisions are noted only while this is on. Sleeps. */
void pebs_stats_watch(bool on);

void pebs_stats_add_pending(enum pebs_decision decision);
void pebs_stats_count_pending(void);

/*
 * A decision waits for its thread's next VM entry, because perf schedules a
 * vCPU's counters before it starts the events that watch that thread.
 */
static __always_inline void pebs_stats_note(enum pebs_decision decision)
{
	if (READ_ONCE(pebs_stats_watched))
		pebs_stats_add_pending(decision);
}

static __always_inline void pebs_stats_begin_stay(void)
{
	__this_cpu_write(pebs_stats.stay, 0);
	if (unlikely(__this_cpu_read(pebs_stats.pending_for)))
		pebs_stats_count_pending();
}

static __always_inline void pebs_stats_count(enum pebs_outcome outcome, u64 counters)
{
	__this_cpu_add(pebs_stats.entries[outcome], counters);
	__this_cpu_add(pebs_stats.stay, counters << (outcome - PEBS_ACTIVE) * BITS_PER_BYTE);
}

static __always_inline void pebs_stats_start_clock(void)
{
	__this_cpu_write(pebs_stats.entered, rdtsc());
}

static __always_inline void pebs_stats_end_stay(void)
{
	u64 stay = __this_cpu_read(pebs_stats.stay), ticks;
	unsigned long outcome;

	if (!stay)
		return;

	ticks = rdtsc() - __this_cpu_read(pebs_stats.entered);
	for (outcome = PEBS_ACTIVE; stay; outcome++, stay >>= BITS_PER_BYTE)
		__this_cpu_add(pebs_stats.ticks[outcome], ticks * (u8)stay);
	__this_cpu_write(pebs_stats.stay, 0);
}

bool pebs_stats_has_event(u64 event);
bool pebs_stats_is_time(u64 event);

/* This CPU's running total. Any context, with preemption off. */
u64 pebs_stats_read(u64 event);

#endif /* PMUEXT_PEBS_STATS_H */
