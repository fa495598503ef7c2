// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of SMI windows, against a simulated CPU that knows the truth. */
#include "../../smi/window.c"
#include "ktap.h"
#include "seed.h"

#define ROUNDS		2000
#define WINDOWS		100

/* A step is 3 cycles and 2 ticks of a TSC at 2 GHz, so it takes 1 ns. */
#define TSC_KHZ		2000000
#define CYCLES		3
#define SECOND		1000000000ULL

/* In steps: from a write to its probe, of a reading, and into an NMI. */
#define LATENCY		10
#define SKEW		30
#define NMI_ENTRY	200

static const u64 rate[SMI_NR_CLOCKS] = { CYCLES, 2 };

static struct cpu {
	u64 busy[SMI_NR_CLOCKS];
	u64 counted[SMI_NR_CLOCKS];
	u64 tsc;
	u32 smis;
	u32 thaws;
	bool thawed;
	bool stopped;
	bool dead;
	u64 smm_steps;
	u64 true_smis;

	struct smi_pauses pauses, nmi_pauses;
	struct smi_reading last;
	struct smi_ledger ledger;
	struct smi_cost cost;
} cpu;

static void advance(u64 steps, bool counts)
{
	for_each_clock(clock) {
		cpu.busy[clock] += steps * rate[clock];
		if (counts && !cpu.stopped && !cpu.dead)
			cpu.counted[clock] += steps * rate[clock];
	}
	cpu.tsc += steps * rate[SMI_REF];
}

static void run(u64 steps)
{
	advance(steps, true);
}

static void idle(u64 steps)
{
	cpu.tsc += steps * rate[SMI_REF];
}

static void smi(u64 steps)
{
	cpu.smis++;
	cpu.true_smis++;
	cpu.smm_steps += steps;
	advance(steps, cpu.thawed);
}

static void set_thawed(bool thawed)
{
	cpu.thawed = thawed;
	cpu.thaws += thawed;
}

/* A PMI that finds the counters stopped leaves them so. */
static void pmi(u64 steps, u64 smi_steps)
{
	bool was_stopped = cpu.stopped;

	run(NMI_ENTRY);
	cpu.stopped = true;
	run(LATENCY);
	smi_pause_begin(&cpu.nmi_pauses, NULL, cpu.busy, cpu.smis);
	run(NMI_ENTRY + steps);
	if (smi_steps)
		smi(smi_steps);
	if (was_stopped)
		return;

	cpu.stopped = false;
	run(LATENCY);
	smi_pause_end(&cpu.nmi_pauses, NULL, cpu.busy, cpu.smis);
}

/* A write of GLOBAL_CTRL and its probe, with a PMI between them if asked. */
static void set_stopped(bool stopped, u64 pmi_steps)
{
	cpu.stopped = stopped;
	if (pmi_steps)
		pmi(pmi_steps, 0);
	run(LATENCY);
	if (stopped)
		smi_pause_begin(&cpu.pauses, &cpu.nmi_pauses, cpu.busy, cpu.smis);
	else
		smi_pause_end(&cpu.pauses, &cpu.nmi_pauses, cpu.busy, cpu.smis);
}

/* The counters are read @delay steps after the busy clocks. */
static struct smi_reading take_reading(u64 delay)
{
	struct smi_reading now = {
		.smis = cpu.smis,
		.pauses = cpu.nmi_pauses.count,
		.thaws = cpu.thaws,
		.fault = cpu.thawed ? SMI_FAULT_NOT_FROZEN : SMI_FAULT_NONE,
	};

	for_each_clock(clock)
		now.clock[clock] = (struct smi_clock_reading){
			.busy = cpu.busy[clock],
			.skew = SKEW * rate[clock],
			.timed = cpu.nmi_pauses.timed[clock],
			.doubt = cpu.nmi_pauses.doubt[clock],
		};
	run(delay);
	for_each_clock(clock)
		now.clock[clock].counted = cpu.counted[clock];
	run(SKEW - delay);

	now.tsc = cpu.tsc;
	smi_reading_add_pauses(&now, &cpu.pauses, &cpu.nmi_pauses);
	return now;
}

static void close_at(struct smi_reading now)
{
	smi_window_close(&cpu.ledger, &cpu.last, &now, &cpu.cost);
	cpu.last = now;
}

static void close_now(void)
{
	close_at(take_reading(1));
}

/* Every register and sum starts @before its wrap. */
static void power_on(u64 before)
{
	cpu = (struct cpu){ .tsc = -before, .smis = -1, .ledger.tsc_khz = TSC_KHZ };
	for_each_clock(clock) {
		cpu.busy[clock] = -before;
		cpu.counted[clock] = -before / 2;
		cpu.pauses.timed[clock] = -before / 64;
		cpu.pauses.since[clock] = cpu.busy[clock];
	}
	cpu.pauses.count = -1;
	cpu.last = take_reading(1);
}

static u64 total(enum smi_total which)
{
	return cpu.ledger.total[which];
}

static u64 distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

static bool costs(u32 count, u64 steps)
{
	return cpu.cost.count == count && !cpu.cost.fault &&
	       cpu.cost.cycles == steps * CYCLES && cpu.cost.duration_ns == steps;
}

static bool gave_up(enum smi_fault fault, u64 steps)
{
	return cpu.cost.fault == fault && total(SMI_INVALID) == 1 &&
	       total(SMI_UNMEASURED) == 1 && !total(SMI_CYCLES) && !total(SMI_NS) &&
	       total(SMI_RESIDUAL) >= steps * CYCLES && total(SMI_LOST_NS) >= steps;
}

static bool one_smi(void)
{
	run(5000);
	idle(70000);
	smi(100000);
	close_now();
	return costs(1, 100000) && cpu.cost.error_cycles == SKEW * CYCLES &&
	       cpu.cost.error_ns == SKEW && cpu.cost.window_ns == 175000 + SKEW;
}

static bool several_smis(void)
{
	smi(1000);
	smi(2000);
	smi(4000);
	close_now();
	return costs(3, 7000) && total(SMI_COUNT) == 3;
}

static bool no_smi(void)
{
	pmi(5000, 0);
	advance(9000, false);
	close_now();
	return !total(SMI_CYCLES) && !total(SMI_RESIDUAL) && !total(SMI_INVALID);
}

static bool pauses_are_subtracted(void)
{
	pmi(5000, 0);
	smi(100000);
	set_stopped(true, 0);
	run(8000);
	set_stopped(false, 0);
	close_now();
	return costs(1, 100000) && cpu.cost.error_cycles == 3 * SKEW * CYCLES;
}

static bool pause_is_split(void)
{
	bool ok;

	smi(50000);
	set_stopped(true, 0);
	run(8000);
	close_now();
	ok = distance(cpu.cost.duration_ns, 50000) <= SKEW;

	run(9000);
	set_stopped(false, 0);
	smi(60000);
	close_now();
	return ok && distance(cpu.cost.duration_ns, 60000) <= SKEW;
}

static bool smi_in_pmi(void)
{
	pmi(5000, 100000);
	close_now();
	return !cpu.cost.fault && cpu.cost.duration_ns > 105000 &&
	       distance(cpu.cost.duration_ns, 100000) <= cpu.cost.error_ns;
}

static bool thawed_and_frozen_again(void)
{
	set_thawed(true);
	smi(100000);
	set_thawed(false);
	close_now();
	return gave_up(SMI_FAULT_NOT_FROZEN, 100000);
}

static bool thawed_with_no_smi(void)
{
	set_thawed(true);
	run(5000);
	close_now();
	return total(SMI_INVALID) == 1 && !total(SMI_RESIDUAL) && !total(SMI_LOST_NS);
}

static bool thawed_unseen(void)
{
	cpu.thawed = true;
	smi(100000);
	cpu.thawed = false;
	close_now();
	return gave_up(SMI_FAULT_NO_GAP, 100000);
}

static bool dead_counter(void)
{
	cpu.dead = true;
	cpu.last = take_reading(1);
	smi(100000);
	close_now();
	return gave_up(SMI_FAULT_NO_COUNTER, 100000);
}

static bool register_written(void)
{
	smi(100000);
	cpu.busy[SMI_REF] -= 1000000;
	close_now();
	return cpu.cost.fault == SMI_FAULT_TORN && !total(SMI_NS) && !cpu.cost.error_ns;
}

/* The SMI comes between the reads of the count and of the clocks. */
static bool torn_reading(void)
{
	struct smi_reading now;

	smi(100000);
	now = take_reading(1);
	now.smis--;
	now.fault = SMI_FAULT_TORN;
	close_at(now);
	close_now();
	return total(SMI_COUNT) == 1 && total(SMI_INVALID) == 2 && !total(SMI_CYCLES) &&
	       total(SMI_RESIDUAL) >= 100000 * CYCLES;
}

static u64 error_after(u64 idle_steps)
{
	idle(idle_steps);
	close_now();
	smi(100000);
	close_now();
	return cpu.cost.error_ns;
}

static bool noise_is_learnt_and_forgotten(void)
{
	advance(700, false);
	close_now();
	return error_after(0) == 700 && error_after(SECOND) == 700 &&
	       error_after(SECOND) == SKEW;
}

static bool count_alone(void)
{
	cpu.last = (struct smi_reading){ .fault = SMI_FAULT_UNSUPPORTED, .smis = -1 };
	close_at((struct smi_reading){ .fault = SMI_FAULT_UNSUPPORTED, .smis = 1 });
	return cpu.cost.count == 2 && cpu.cost.fault == SMI_FAULT_UNSUPPORTED &&
	       total(SMI_COUNT) == 2 && !total(SMI_INVALID) && !total(SMI_LOST_NS);
}

static bool count_lost(void)
{
	cpu.last = (struct smi_reading){ .fault = SMI_FAULT_UNSUPPORTED, .smis = 7 };
	close_at((struct smi_reading){
		.fault = SMI_FAULT_NO_COUNTER, .blind = true, .tsc = 2000 });
	close_at((struct smi_reading){
		.fault = SMI_FAULT_UNSUPPORTED, .smis = 3, .tsc = 6000 });
	return !total(SMI_COUNT) && total(SMI_INVALID) == 2 && total(SMI_LOST_NS) == 3000;
}

static bool long_window(void)
{
	smi(1ULL << 60);
	close_now();
	return costs(1, 1ULL << 60);
}

static const struct {
	const char *name;
	bool (*holds)(void);
} examples[] = {
	{ "one SMI is timed exactly, across every wrap", one_smi },
	{ "several give their sum", several_smis },
	{ "a gap with no SMI costs nothing", no_smi },
	{ "PMIs and other pauses are subtracted", pauses_are_subtracted },
	{ "a pause is split at a window's edge", pause_is_split },
	{ "an SMI inside a PMI widens the error", smi_in_pmi },
	{ "a thaw inside a window spoils it", thawed_and_frozen_again },
	{ "an invalid window with no SMI hides nothing", thawed_with_no_smi },
	{ "an SMI that leaves no gap is not called free", thawed_unseen },
	{ "a counter that stands still is not SMM", dead_counter },
	{ "a clock that goes back spoils the window", register_written },
	{ "a torn reading spoils both its windows", torn_reading },
	{ "noise widens the error for a while", noise_is_learnt_and_forgotten },
	{ "a count needs no clocks", count_alone },
	{ "a lost count is no count", count_lost },
	{ "nanoseconds do not overflow", long_window },
};

static struct {
	unsigned int valid, invalid, doubtful;
	unsigned int wrong_window, wrong_sum, wrong_count, invented, loose, spoilt;
} seen;

static u64 sometimes(unsigned int one_in, u64 steps)
{
	return random_below(one_in) ? 0 : steps;
}

static u64 smi_length(void)
{
	return 20000 + random_below(500000);
}

/* A calm CPU has no race between an SMI, a PMI and a pause, and stays frozen. */
static void random_step(bool calm)
{
	u64 steps = 1 + random_below(5000);

	switch (random_below(calm ? 5 : 8)) {
	case 0:
		idle(steps * 1000);
		break;
	case 1:
		if (!calm || !cpu.stopped)
			smi(smi_length());
		break;
	case 2:
		if (!calm || !cpu.stopped)
			pmi(steps, calm ? 0 : sometimes(4, smi_length()));
		break;
	case 3:
		set_stopped(!cpu.stopped, calm ? 0 : sometimes(3, steps));
		break;
	case 5:
		set_thawed(sometimes(8, true));
		break;
	}
	run(1 + random_below(2000));
}

static void random_window(bool calm)
{
	u64 before = cpu.smm_steps, cycles = total(SMI_CYCLES), truth;
	const struct smi_cost *cost = &cpu.cost;

	for (unsigned int steps = random_below(8); steps; steps--)
		random_step(calm);
	close_at(take_reading(1 + random_below(SKEW - 1)));

	truth = cpu.smm_steps - before;
	if (!truth) {
		seen.invented += cost->count || total(SMI_CYCLES) != cycles;
		return;
	}

	seen.valid += !cost->fault;
	seen.invalid += !!cost->fault;
	seen.doubtful += !cost->fault && cost->error_ns > truth / 10;
	seen.wrong_window += distance(cost->cycles, truth * CYCLES) > cost->error_cycles ||
			     distance(cost->duration_ns, truth) > cost->error_ns;
	seen.spoilt += calm && cost->fault;
	seen.loose += calm && (distance(cost->duration_ns, truth) > truth / 100 ||
			       cost->error_ns > truth / 50);
}

static void random_round(bool calm)
{
	power_on(random_below(100000000));
	for (unsigned int i = 0; i < WINDOWS; i++)
		random_window(calm);

	seen.wrong_count += total(SMI_COUNT) != cpu.true_smis;
	seen.wrong_sum += distance(total(SMI_CYCLES), cpu.smm_steps * CYCLES) >
			  total(SMI_RESIDUAL);
}

int main(int argc, char **argv)
{
	const unsigned int nr_examples = sizeof(examples) / sizeof(examples[0]);

	ktap_plan(nr_examples + 7);
	for (unsigned int i = 0; i < nr_examples; i++) {
		power_on(1000);
		ktap_result(examples[i].holds(), "%s", examples[i].name);
	}

	seed_from_arguments(argc, argv);
	for (unsigned int i = 0; i < ROUNDS; i++)
		random_round(i % 2);
	ktap_result(seen.valid > ROUNDS && seen.invalid > ROUNDS && seen.doubtful > ROUNDS,
		    "random windows with SMIs: %u valid, %u of them doubtful, %u invalid",
		    seen.valid, seen.doubtful, seen.invalid);
	ktap_result(!seen.wrong_count, "the count is exact");
	ktap_result(!seen.invented, "a window with no SMI costs nothing");
	ktap_result(!seen.wrong_window, "each window's error covers its truth");
	ktap_result(!seen.wrong_sum, "the residual covers the whole truth");
	ktap_result(!seen.spoilt, "a calm CPU has no invalid window");
	ktap_result(!seen.loose, "and is measured within 1%%, with an error under 2%%");
	ktap_finish();
}
