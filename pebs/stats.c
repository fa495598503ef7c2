// SPDX-License-Identifier: GPL-2.0
/* Each CPU's running totals, which the pebs_guest PMU reads. */
#include <linux/math64.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "stats.h"

#define INDEX_MASK	0xfULL

static_assert(PEBS_NR_OUTCOMES - PEBS_ACTIVE <= sizeof_field(struct pebs_stats, stay));

DEFINE_PER_CPU(struct pebs_stats, pebs_stats);
bool pebs_stats_watched __read_mostly;

/* Those of a thread that did not get as far as its guest are dropped. */
void pebs_stats_add_pending(enum pebs_decision decision)
{
	struct pebs_stats *stats = this_cpu_ptr(&pebs_stats);

	if (stats->pending_for != current) {
		memset(stats->pending, 0, sizeof(stats->pending));
		stats->pending_for = current;
	}
	stats->pending[decision]++;
}

void pebs_stats_count_pending(void)
{
	struct pebs_stats *stats = this_cpu_ptr(&pebs_stats);
	unsigned int i;

	if (stats->pending_for == current) {
		for (i = 0; i < PEBS_NR_DECISIONS; i++)
			stats->decisions[i] += stats->pending[i];
	}
	stats->pending_for = NULL;
}

static void forget_the_past(void *unused)
{
	pebs_stats_begin_stay();
}

void pebs_stats_watch(bool on)
{
	if (on)
		on_each_cpu(forget_the_past, NULL, true);
	WRITE_ONCE(pebs_stats_watched, on);
}

bool pebs_stats_has_event(u64 event)
{
	switch (event & ~INDEX_MASK) {
	case PEBS_ENTRIES:
	case PEBS_TIME:
		return (event & INDEX_MASK) < PEBS_NR_OUTCOMES;
	case PEBS_DECISIONS:
		return (event & INDEX_MASK) < PEBS_NR_DECISIONS;
	default:
		return false;
	}
}

bool pebs_stats_is_time(u64 event)
{
	return (event & ~INDEX_MASK) == PEBS_TIME;
}

static u64 read_outcome(enum pebs_outcome outcome, bool time)
{
	if (!time)
		return __this_cpu_read(pebs_stats.entries[outcome]);
	return mul_u64_u32_div(__this_cpu_read(pebs_stats.ticks[outcome]), NSEC_PER_MSEC,
			       tsc_khz);
}

u64 pebs_stats_read(u64 event)
{
	unsigned int index = event & INDEX_MASK;
	bool time = pebs_stats_is_time(event);
	u64 sum = 0;

	if (event >= PEBS_DECISIONS)
		return __this_cpu_read(pebs_stats.decisions[index]);
	if (index != PEBS_WANTED)
		return read_outcome(index, time);

	for (index = PEBS_ACTIVE; index < PEBS_NR_OUTCOMES; index++)
		sum += read_outcome(index, time);
	return sum;
}
