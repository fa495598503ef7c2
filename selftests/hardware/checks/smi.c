// SPDX-License-Identifier: GPL-2.0
/* What is assumed of SMIs, and of the clocks that time them. */
#include <stdlib.h>
#include <sys/param.h>

#include "check.h"
#include "require.h"
#include "sysfs.h"
#include "watch.h"

/* Differences are in millionths of a window, which lasts a millisecond. */
#define PPM		1000000
#define PERCENT		(PPM / 100)
/* No core runs so much faster than its TSC. */
#define MAX_TURBO	8

static struct {
	unsigned int raised, raised_uncounted, frozen_uncounted, jumps;
} seen;

static int64_t ppm(int64_t part, int64_t whole)
{
	return whole > 0 ? MIN(MAX((double)part / whole, -PPM), PPM) * PPM : PPM;
}

static int64_t core_gap(const struct window *window)
{
	return ppm(window->aperf - window->cycles, window->aperf);
}

static int64_t ref_gap(const struct window *window)
{
	return ppm(window->mperf - window->ref, window->mperf);
}

/* The share of a busy window in which both counters stood still. */
static int64_t frozen_share(const struct window *window)
{
	return MIN(core_gap(window), ref_gap(window));
}

static int64_t busy_difference(const struct window *window)
{
	return MAX(llabs(core_gap(window)), llabs(ref_gap(window)));
}

static int64_t idle_difference(const struct window *window)
{
	return ppm(MAX(llabs(window->aperf - window->cycles), llabs(window->mperf - window->ref)),
		   window->tsc);
}

static int64_t mperf_shortfall(const struct window *window)
{
	return ppm(window->tsc - window->mperf, window->tsc);
}

static int64_t ref_shortfall(const struct window *window)
{
	return ppm(window->tsc - window->ref, window->tsc);
}

/* An interrupt can stall the thread for longer than an SMI, so the best window counts. */
static void check_freeze(void)
{
	struct watch watch = { .wants_smis = true };
	int64_t noise, covered = 0;
	int frozen = 0;

	watch_open_clocks();
	watch_run(&watch);
	watch_require_smis(&watch);
	noise = watch_median(&watch.quiet, busy_difference);
	for (int i = 0; i < watch.with_smis.count; i++) {
		const struct window *window = &watch.with_smis.at[i];
		int64_t share = frozen_share(window);

		frozen += share > 2 * noise && mperf_shortfall(window) < share / 2;
		covered = MAX(covered, ppm(window->mperf - window->ref, window->stall));
	}
	ktap_result(frozen * 2 >= watch.with_smis.count,
		    "in %d of %d windows with an SMI, the counters stop and APERF and MPERF go on",
		    frozen, watch.with_smis.count);
	if (watch.with_smis.count >= WATCH_KEPT / 2)
		ktap_result(covered >= 75 * PERCENT, "they stop for %ld%% of the best one's stall",
			    covered / PERCENT);
}

static void check_clocks(void)
{
	struct watch busy = {}, idle = { .sleeps = true };
	int64_t difference;

	watch_open_clocks();
	watch_run(&busy);
	difference = watch_median(&busy.quiet, busy_difference);
	ktap_result(difference < PERCENT, "on a busy CPU, the pairs differ by %ld ppm", difference);
	watch_run(&idle);
	difference = watch_median(&idle.quiet, idle_difference);
	ktap_result(difference < PERCENT, "across a sleep, they differ by %ld ppm of it", difference);
}

static void check_tsc_rate(void)
{
	struct watch watch = {};
	int64_t shortfall;

	watch_open_clocks();
	watch_run(&watch);
	shortfall = watch_median(&watch.quiet, mperf_shortfall);
	ktap_result(llabs(shortfall) < PERCENT, "MPERF is %ld ppm behind the TSC", shortfall);
	shortfall = watch_median(&watch.quiet, ref_shortfall);
	ktap_result(llabs(shortfall) < PERCENT, "reference cycles are %ld ppm behind", shortfall);
}

/* One that was cleared or set back has gone nearly all the way round. */
static bool advanced(int64_t ticks, int64_t most)
{
	return ticks > 0 && ticks <= most + most / 100;
}

static bool is_sound(const struct window *window)
{
	return advanced(window->mperf, window->span) && advanced(window->ref, window->span) &&
	       advanced(window->aperf, MAX_TURBO * window->span) &&
	       advanced(window->cycles, MAX_TURBO * window->span);
}

static void check_firmware(void)
{
	struct watch watch = { .wants_smis = true };
	char frozen[TEXT_SIZE];
	int sound = 0;

	watch_open_clocks();
	sysfs_read(frozen, sizeof(frozen), SMI_FROZEN_CPUS);
	watch_run(&watch);
	watch_require_smis(&watch);
	for (int i = 0; i < watch.with_smis.count; i++)
		sound += is_sound(&watch.with_smis.at[i]);
	ktap_result(sound == watch.with_smis.count,
		    "all four clocks advance soundly in %d of %d windows with an SMI", sound,
		    watch.with_smis.count);
	ktap_result(file_reads(SMI_FROZEN_CPUS, frozen), "the same CPUs still have the freeze bit");
}

/* An SMI shows without the count: as a stall of 20 us or more, for which both counters stop. */
static void audit_count(const struct window *window)
{
	int64_t stall = ppm(window->stall, window->span);

	seen.raised += window->raised;
	seen.raised_uncounted += window->raised && !window->smis;
	seen.frozen_uncounted += !window->smis && window->tsc && stall >= 2 * PERCENT &&
				 frozen_share(window) >= stall / 2;
	seen.jumps += window->smis > (uint64_t)window->span;
}

static void judge_count(struct watch *watch)
{
	watch->wants_smis = true;
	watch->visit = audit_count;
	watch_run(watch);
	/* If it counted none of them, the port may just be dead. */
	if (!seen.frozen_uncounted)
		watch_require_smis(watch);
	ktap_result(!seen.jumps, "the count jumps or goes back in %u windows", seen.jumps);
	if (seen.raised)
		ktap_result(!seen.raised_uncounted, "it misses %u of %u SMIs that were raised",
			    seen.raised_uncounted, seen.raised);
}

static void check_count(void)
{
	struct watch watch = {};

	if (!__builtin_cpu_is("intel"))
		ktap_skip_all("it is for Intel CPUs");
	if (!file_reads(SMI_DURATIONS, "available")) {
		require_option(options.raise_smis, "--raise-smis", "alone shows SMIs with no freeze");
		watch_open_count();
		judge_count(&watch);
		return;
	}
	watch_open_clocks();
	judge_count(&watch);
	ktap_result(!seen.frozen_uncounted, "it stands still in %u windows in which the counters froze",
		    seen.frozen_uncounted);
}

/* SMIs may come in bursts, but if each counted twice, no window would have just one. */
static void check_amd_event(void)
{
	struct watch watch = {};
	int single = 0;

	if (__builtin_cpu_is("intel"))
		ktap_skip_all("it is for AMD CPUs");
	watch_open_count();
	judge_count(&watch);
	for (int i = 0; i < watch.with_smis.count; i++)
		single += watch.with_smis.at[i].smis == 1;
	ktap_result(single, "%d of %d windows with SMIs have just one", single, watch.with_smis.count);
}

const struct check smi_checks[] = {
	{ "smi-freeze", "freeze_smi", check_freeze },
	{ "smi-clocks", "freeze_smi", check_clocks },
	{ "smi-tsc-rate", "freeze_smi", check_tsc_rate },
	{ "smi-firmware", "freeze_smi", check_firmware },
	{ "smi-count", "freeze_smi", check_count },
	{ "smi-amd-event", "freeze_smi", check_amd_event },
	{}
};
