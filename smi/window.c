// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of windows. Every register and sum here may wrap. */
#include <linux/compiler.h>

#include "window.h"

#define NS_PER_MS	1000000
#define MS_PER_SECOND	1000

/* Where it runs for every window, it is unrolled. */
#define for_each_clock(clock) \
	for (enum smi_clock clock = 0; clock < SMI_NR_CLOCKS; clock++)

static __always_inline u64 larger(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* Whether @nested did anything between the last edge of @pauses and now. */
static bool intruded(const struct smi_pauses *pauses,
		     const struct smi_pauses *nested, const u64 *busy)
{
	u64 since = pauses->since[SMI_CORE];

	return nested && nested->count &&
	       nested->since[SMI_CORE] - since <= busy[SMI_CORE] - since;
}

void smi_pause_begin(struct smi_pauses *pauses, const struct smi_pauses *nested,
		     const u64 *busy, u32 smis)
{
	/* An NMI came as this pause began, and has kept us from seeing when. */
	bool late = intruded(pauses, nested, busy) && nested->paused;

#pragma GCC unroll 2
	for_each_clock(clock) {
		/* Its way in is unseen too, and is the shorter part. */
		if (late)
			pauses->doubt[clock] += 2 * (busy[clock] - nested->since[clock]);
		pauses->since[clock] = busy[clock];
	}
	pauses->smis = smis;
	pauses->paused = true;
	pauses->count++;
}

/*
 * A pause that holds an SMI stays in the gap, since nothing tells how much of
 * it was SMM. One that holds an NMI may have been timed there as well.
 */
void smi_pause_end(struct smi_pauses *pauses, const struct smi_pauses *nested,
		   const u64 *busy, u32 smis)
{
	bool held_smi = smis != pauses->smis;
	bool doubtful = held_smi || intruded(pauses, nested, busy);

	if (!pauses->paused)
		return;

#pragma GCC unroll 2
	for_each_clock(clock) {
		u64 length = busy[clock] - pauses->since[clock];

		if (!held_smi)
			pauses->timed[clock] += length;
		if (doubtful)
			pauses->doubt[clock] += length;
		pauses->since[clock] = busy[clock];
	}
	pauses->paused = false;
}

static noinline void split_pause(const struct smi_reading *reading,
				 struct smi_pauses *pauses, const struct smi_pauses *nested)
{
	const u64 busy[SMI_NR_CLOCKS] = {
		reading->clock[SMI_CORE].busy,
		reading->clock[SMI_REF].busy,
	};

	smi_pause_end(pauses, nested, busy, reading->smis);
	smi_pause_begin(pauses, NULL, busy, reading->smis);
}

void smi_reading_add_pauses(struct smi_reading *reading, struct smi_pauses *pauses,
			    const struct smi_pauses *nested)
{
	reading->paused = pauses->paused;
	if (unlikely(pauses->paused))
		split_pause(reading, pauses, nested);

	reading->pauses += pauses->count;
#pragma GCC unroll 2
	for_each_clock(clock) {
		reading->clock[clock].timed += pauses->timed[clock];
		reading->clock[clock].doubt += pauses->doubt[clock];
	}
}

/**
 * struct span - one clock over a window
 * @gap: the busy time that was neither counted nor a timed pause
 * @slack: how far the timing of our own reads can have moved it
 * @doubt: how far pauses can have
 */
struct span {
	s64 gap;
	u64 slack;
	u64 doubt;
};

static __always_inline struct span span_of(const struct smi_reading *from,
					   const struct smi_reading *to,
					   enum smi_clock clock)
{
	const struct smi_clock_reading *a = &from->clock[clock], *b = &to->clock[clock];
	u32 pauses = to->pauses - from->pauses + from->paused;

	/*
	 * Both edges of a pause are seen late by the same code. The time of a
	 * reading, which is longer, is allowed for the difference.
	 */
	return (struct span){
		.gap = (b->busy - a->busy) - (b->counted - a->counted) -
		       (b->timed - a->timed),
		.slack = larger(a->skew, b->skew) * (pauses + 1ULL),
		.doubt = b->doubt - a->doubt,
	};
}

static enum smi_fault fault_of(const struct smi_reading *from,
			       const struct smi_reading *to)
{
	enum smi_fault fault = larger(from->fault, to->fault);

	if (unlikely(fault))
		return fault;
	if (unlikely(from->thaws != to->thaws))
		return SMI_FAULT_NOT_FROZEN;

#pragma GCC unroll 2
	for_each_clock(clock) {
		const struct smi_clock_reading *a = &from->clock[clock];
		const struct smi_clock_reading *b = &to->clock[clock];

		/* Somebody has written the register, or stopped the counter. */
		if (unlikely((s64)(b->busy - a->busy) < 0))
			return SMI_FAULT_TORN;
		if (unlikely(a->counted == b->counted && !to->paused))
			return SMI_FAULT_NO_COUNTER;
	}
	return SMI_FAULT_NONE;
}

/* A window with no SMI shows how far the clocks part for reasons unknown. */
static void learn_noise(struct smi_ledger *ledger, const struct smi_reading *from,
			const struct smi_reading *to)
{
	if (unlikely(to->tsc - ledger->second > (u64)ledger->tsc_khz * MS_PER_SECOND)) {
		ledger->second = to->tsc;
		for_each_clock(clock) {
			ledger->noise[1][clock] = ledger->noise[0][clock];
			ledger->noise[0][clock] = 0;
		}
	}

#pragma GCC unroll 2
	for_each_clock(clock) {
		struct span span = span_of(from, to, clock);
		u64 size = span.gap < 0 ? -(u64)span.gap : (u64)span.gap;
		u64 explained = span.slack + span.doubt;

		if (size > explained + ledger->noise[0][clock])
			ledger->noise[0][clock] = size - explained;
	}
}

/* In two steps, so that no value of @ticks overflows a division. */
static u64 to_ns(const struct smi_ledger *ledger, u64 ticks)
{
	u32 khz = ledger->tsc_khz;

	return ticks / khz * NS_PER_MS + ticks % khz * NS_PER_MS / khz;
}

/* An SMI that left no gap was not frozen, and can have been of any length. */
static enum smi_fault measure(const struct smi_ledger *ledger,
			      const struct smi_reading *from,
			      const struct smi_reading *to, struct smi_cost *cost)
{
	u64 gap[SMI_NR_CLOCKS], error[SMI_NR_CLOCKS];

#pragma GCC unroll 2
	for_each_clock(clock) {
		struct span span = span_of(from, to, clock);
		u64 floor = span.slack +
			    larger(ledger->noise[0][clock], ledger->noise[1][clock]);

		if (span.gap < 0 || (u64)span.gap <= floor)
			return SMI_FAULT_NO_GAP;
		gap[clock] = span.gap;
		error[clock] = floor + span.doubt;
	}

	cost->cycles = gap[SMI_CORE];
	cost->error_cycles = error[SMI_CORE];
	cost->duration_ns = to_ns(ledger, gap[SMI_REF]);
	cost->error_ns = to_ns(ledger, error[SMI_REF]);
	return SMI_FAULT_NONE;
}

static u64 busy_time(const struct smi_reading *from, const struct smi_reading *to,
		     enum smi_clock clock)
{
	s64 busy = to->clock[clock].busy - from->clock[clock].busy;

	return busy < 0 ? 0 : busy;
}

/* All that is known is that SMM took no longer than the CPU was busy. */
static void give_up(struct smi_ledger *ledger, const struct smi_reading *from,
		    const struct smi_reading *to, struct smi_cost *cost)
{
	ledger->total[SMI_INVALID]++;

	/* A torn reading can put an SMI in one window and its cycles in the next. */
	if (!cost->count && cost->fault != SMI_FAULT_TORN && !from->blind && !to->blind)
		return;

	cost->error_cycles = busy_time(from, to, SMI_CORE);
	cost->error_ns = to_ns(ledger, busy_time(from, to, SMI_REF));
	ledger->total[SMI_UNMEASURED] += cost->count;
	ledger->total[SMI_LOST_NS] += cost->window_ns;
}

static noinline void settle(struct smi_ledger *ledger, const struct smi_reading *from,
			    const struct smi_reading *to, struct smi_cost *cost)
{
	*cost = (struct smi_cost){
		.window_ns = to_ns(ledger, to->tsc - from->tsc),
		.count = cost->count,
		.fault = cost->fault,
	};

	if (!cost->fault)
		cost->fault = measure(ledger, from, to, cost);
	if (cost->fault > SMI_FAULT_UNSUPPORTED)
		give_up(ledger, from, to, cost);

	ledger->total[SMI_COUNT] += cost->count;
	ledger->total[SMI_CYCLES] += cost->cycles;
	ledger->total[SMI_NS] += cost->duration_ns;
	ledger->total[SMI_RESIDUAL] += cost->error_cycles;
}

void smi_window_close(struct smi_ledger *ledger, const struct smi_reading *from,
		      const struct smi_reading *to, struct smi_cost *cost)
{
	cost->count = from->blind || to->blind ? 0 : to->smis - from->smis;
	cost->fault = fault_of(from, to);

	if (unlikely(cost->count || cost->fault > SMI_FAULT_UNSUPPORTED))
		settle(ledger, from, to, cost);
	else if (!cost->fault)
		learn_noise(ledger, from, to);
}
