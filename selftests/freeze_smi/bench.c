// SPDX-License-Identifier: GPL-2.0
/* What measuring SMIs costs: nothing until an event is open, and little for each window. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"
#include "cpu.h"
#include "kallsyms.h"
#include "ktap.h"
#include "loop.h"
#include "smi_tracer.h"
#include "smm_meter.h"

#define WINDOW_NS	4000000
#define WINDOWS		25
#define REPEATS		100
#define SAMPLE_PERIOD	100000
#define LIMIT		"<=400"

enum function { TIMER, SWITCH, ADD, DEL, READ, MSR_WRITE, NR_FUNCTIONS };

static const char *const names[NR_FUNCTIONS] = {
	"smi_on_timer", "smi_on_switch", "smm_event_add", "smm_event_del", "smm_event_read",
	"smi_on_msr_write",
};

static uint64_t addresses[NR_FUNCTIONS];
static int event;

/* What the kernel executes on this CPU, in the scenes that pmuext could burden. */
struct costs {
	double task_switch;
	double busy_window;
	double pmi;
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Makes no system call, so that all of the kernel's work is interrupts. */
static void spin_windows(void)
{
	const uint64_t steps = WINDOW_NS / SMI_NS_PER_TICK / SMI_TICKS_PER_STEP;

	loop_run(WINDOWS * steps / LOOP_INSTRUCTIONS);
}

static void spin_with_smis(void)
{
	smi_start(0, 4 * WINDOWS, SMI_SHORT, WINDOW_NS / SMI_NS_PER_TICK / 2);
	smi_spin(0);
}

static void take_naps(void)
{
	for (int i = 0; i < REPEATS; i++)
		usleep(100);
}

static void read_event(void)
{
	for (int i = 0; i < REPEATS; i++)
		event_value(event);
}

static void yield(void *unused, unsigned int times)
{
	while (times--)
		sched_yield();
}

/* Two tasks of one real-time priority take turns at each sched_yield(). */
static double measure_switch(void)
{
	const struct sched_param param = { .sched_priority = 1 };
	pid_t partner = fork();
	double round_trip;

	if (!partner)
		yield(NULL, -1);
	if (partner < 0 || sched_setscheduler(partner, SCHED_FIFO, &param))
		ktap_bail("starting a partner: %m");
	round_trip = bench_instructions(yield, NULL);
	kill(partner, SIGKILL);
	waitpid(partner, NULL, 0);
	return round_trip / 2;
}

static double measure_busy_window(void)
{
	double least = 0;

	for (int i = 0; i < 4; i++) {
		uint64_t start = now_ns(), before = machine_get("kernel.instructions", 0);
		double cost;

		spin_windows();
		cost = machine_get("kernel.instructions", 0) - before;
		cost /= (now_ns() - start + WINDOW_NS / 2) / WINDOW_NS;
		if (!i || cost < least)
			least = cost;
		/* Lets the tasks run that the spin has held up. */
		usleep(20000);
	}
	return least;
}

/* Of the functions being watched, during @work.  Forgets them. */
static uint64_t watched_instructions(void (*work)(void), uint64_t *calls)
{
	uint64_t instructions = machine_get("watch.instructions", 0);

	*calls = machine_get("watch.calls", 0);
	work();
	*calls = machine_get("watch.calls", 0) - *calls;
	instructions = machine_get("watch.instructions", 0) - instructions;
	machine_set("watch.function", 0, 0);
	return instructions;
}

static double mean_call(uint64_t address, void (*work)(void))
{
	uint64_t calls, instructions;

	machine_set("watch.function", 0, address);
	instructions = watched_instructions(work, &calls);
	if (calls < WINDOWS - 1)
		ktap_bail("the function at %#lx ran only %lu times", address, calls);
	return (double)instructions / calls;
}

static void spin_sampled(void)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_CYCLES);
	int sampler;

	attr.sample_period = SAMPLE_PERIOD;
	sampler = event_open(&attr, ANY_TASK, 0);
	spin_windows();
	close(sampler);
}

static struct costs measure_all(uint64_t nmi_handler)
{
	return (struct costs){
		measure_switch(), measure_busy_window(), mean_call(nmi_handler, spin_sampled),
	};
}

static void do_everything(void)
{
	spin_sampled();
	spin_with_smis();
	take_naps();
}

static void open_event(pid_t task, int cpu)
{
	struct perf_event_attr attr = smm_attr(SMM_CYCLES);

	event = event_open(&attr, task, cpu);
}

static void report_call(const char *what, enum function function, void (*work)(void),
			const char *limit)
{
	bench_report(what, 0, mean_call(addresses[function], work), limit);
}

static void report_windows(void)
{
	struct smi_tracer tracer;

	open_event(ANY_TASK, 0);
	report_call("SMI: window closed by the timer", TIMER, spin_windows, LIMIT);
	report_call("SMI: window closed by a read", READ, read_event, LIMIT);
	report_call("SMI: window that holds SMIs", TIMER, spin_with_smis, "-");
	close(event);

	open_event(THIS_TASK, ANY_CPU);
	report_call("SMI: window closed as a measured task comes in", ADD, take_naps, LIMIT);
	report_call("SMI: window closed as it goes out", DEL, take_naps, LIMIT);
	close(event);

	smi_tracer_open(&tracer, 0);
	report_call("SMI: window closed by a task switch, tracepoint on", SWITCH, take_naps, LIMIT);
	smi_tracer_close(&tracer);
}

static void report_unused(const struct costs *stock, const struct costs *unused)
{
	uint64_t calls;

	for (int i = 0; i < NR_FUNCTIONS; i++)
		machine_set("watch.function", 0, addresses[i]);
	bench_report("SMI: no event open, all that pmuext runs", 0,
		     watched_instructions(do_everything, &calls), "<=0");
	/* The stock kernel's own figures for these two vary by 1% from one take to the next. */
	bench_report("SMI: no event open, context switch", stock->task_switch,
		     unused->task_switch, "-");
	bench_report("SMI: no event open, interrupts in 4 ms", stock->busy_window,
		     unused->busy_window, "-");
	bench_report("SMI: no event open, PMI", stock->pmi, unused->pmi, "<=1.01x");
}

int main(void)
{
	struct costs stock, in_use, unused;
	uint64_t nmi_handler;

	smi_setup();
	kallsyms_find((const char *[]){ "exc_nmi" }, &nmi_handler, 1);
	cpu_take_priority();

	/* Both sides are measured after the same work, which the scheduler remembers. */
	measure_all(nmi_handler);
	usleep(2000000);
	stock = measure_all(nmi_handler);

	pmuext_load_feature("freeze_smi");
	kallsyms_find(names, addresses, NR_FUNCTIONS);
	report_windows();

	open_event(ANY_TASK, 0);
	in_use = measure_all(nmi_handler);
	close(event);
	bench_report("SMI: CPU measured, context switch", stock.task_switch, in_use.task_switch,
		     "-");
	bench_report("SMI: CPU measured, interrupts in 4 ms", stock.busy_window,
		     in_use.busy_window, "-");
	bench_report("SMI: CPU measured, PMI", stock.pmi, in_use.pmi, "-");

	/* Last, so that anything which those events left behind shows. */
	usleep(2000000);
	unused = measure_all(nmi_handler);
	report_unused(&stock, &unused);
	return 0;
}
