/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What SMM cost between two readings of one CPU, and how sure that is. This
 * also compiles in user space.
 *
 * Each of two clocks is seen twice: by a register that runs whenever the CPU
 * is busy, and by a counter that is frozen in SMM. perf also pauses the counter
 * now and then. What remains of the difference without the pauses is the gap.
 */
#ifndef PMUEXT_SMI_WINDOW_H
#define PMUEXT_SMI_WINDOW_H

#include <linux/types.h>

enum smi_clock {
	SMI_CORE,	/* APERF and cycles */
	SMI_REF,	/* MPERF and reference cycles, at the rate of the TSC */
	SMI_NR_CLOCKS
};

/* Why a window gives no duration. These are ABI; of two, the higher is told. */
enum smi_fault {
	SMI_FAULT_NONE,
	SMI_FAULT_UNSUPPORTED,
	SMI_FAULT_NOT_FROZEN,
	SMI_FAULT_NO_COUNTER,
	SMI_FAULT_TORN,
	SMI_FAULT_NO_GAP,
};

/* Sums over windows. All but the last are the PMU's events, and so ABI. */
enum smi_total {
	SMI_COUNT,
	SMI_CYCLES,
	SMI_NS,
	SMI_RESIDUAL,
	SMI_INVALID,
	SMI_UNMEASURED,
	SMI_LOST_NS,	/* the length of the windows that hid an SMI or its cost */
	SMI_NR_TOTALS
};

#define SMI_NR_EVENTS	SMI_LOST_NS

/**
 * struct smi_pauses - the times when one context had the counters paused
 * @paused: whether it has now
 * @count: pauses begun
 * @smis: the SMI count just before the last began
 * @since: the busy clocks when the last began or ended
 * @timed: the length of the pauses that held no SMI
 * @doubt: a bound on what is missing from @timed, or is there twice
 */
struct smi_pauses {
	bool paused;
	u32 count;
	u32 smis;
	u64 since[SMI_NR_CLOCKS];
	u64 timed[SMI_NR_CLOCKS];
	u64 doubt[SMI_NR_CLOCKS];
};

/**
 * struct smi_clock_reading - one clock at the edge of a window
 * @busy: the register that runs in SMM
 * @skew: how much it advanced while the counter was read
 * @counted: the counter
 * @timed: of all contexts' pauses
 * @doubt: likewise
 */
struct smi_clock_reading {
	u64 busy;
	u64 skew;
	u64 counted;
	u64 timed;
	u64 doubt;
};

/**
 * struct smi_reading - the edge of a window
 * @clock: unused if @fault is SMI_FAULT_UNSUPPORTED
 * @tsc: the time
 * @smis: SMIs so far, unless @blind
 * @pauses: pauses so far, in all contexts
 * @thaws: times so far that the freeze was lifted
 * @fault: what spoils the windows on both sides
 * @paused: whether the counters are paused
 * @blind: whether even the count is unknown
 */
struct smi_reading {
	struct smi_clock_reading clock[SMI_NR_CLOCKS];
	u64 tsc;
	u32 smis;
	u32 pauses;
	u32 thaws;
	enum smi_fault fault;
	bool paused;
	bool blind;
};

/**
 * struct smi_cost - the SMIs of one window
 * @duration_ns: their sum, or 0 with a @fault
 * @error_ns: how far the truth can be from that, also with a @fault
 * @cycles: as @duration_ns
 * @error_cycles: as @error_ns
 * @window_ns: the length of the window
 * @count: how many there were. If none, only @fault is set.
 * @fault: why there is no duration
 */
struct smi_cost {
	u64 duration_ns;
	u64 error_ns;
	u64 cycles;
	u64 error_cycles;
	u64 window_ns;
	u32 count;
	enum smi_fault fault;
};

/**
 * struct smi_ledger - what the windows of one CPU have shown
 * @total: by &enum smi_total
 * @noise: the largest unexplained gap of a window with no SMI, in this second
 *	and in the last one that had windows
 * @second: the TSC when this second began
 * @tsc_khz: set by the user; all else starts as 0
 */
struct smi_ledger {
	u64 total[SMI_NR_TOTALS];
	u64 noise[2][SMI_NR_CLOCKS];
	u64 second;
	u32 tsc_khz;
};

/*
 * @busy has the busy clocks, and @smis is read before them to begin and after
 * them to end. @nested is the pauses of a context that can interrupt this one,
 * or NULL.
 */
void smi_pause_begin(struct smi_pauses *pauses, const struct smi_pauses *nested,
		     const u64 *busy, u32 smis);
void smi_pause_end(struct smi_pauses *pauses, const struct smi_pauses *nested,
		   const u64 *busy, u32 smis);

/*
 * Finish a reading that holds the pauses of @nested, by adding @pauses. One
 * that is under way is split between the two windows.
 */
void smi_reading_add_pauses(struct smi_reading *reading, struct smi_pauses *pauses,
			    const struct smi_pauses *nested);

void smi_window_close(struct smi_ledger *ledger, const struct smi_reading *from,
		      const struct smi_reading *to, struct smi_cost *cost);

#endif /* PMUEXT_SMI_WINDOW_H */
