// SPDX-License-Identifier: GPL-2.0
/* What each driver costs at a context switch and at a PMI. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>

#include "bench.h"
#include "cpu.h"
#include "kallsyms.h"
#include "ktap.h"
#include "module.h"
#include "pt_audit.h"

/* What perf gives a user without privilege. */
#define SIZE		(32 * PT_PAGE)
#define SWITCHES	200
#define PMIS		32

enum function { STOCK_ADD, STOCK_DEL, OUR_ADD, OUR_DEL, INTERRUPT, NMI, NR_FUNCTIONS };

static const char *const names[NR_FUNCTIONS] = {
	"pt_event_add", "pt_event_del", "pmuext_pt_add", "pmuext_pt_del",
	"intel_pt_interrupt", "exc_nmi",
};

static uint64_t addresses[NR_FUNCTIONS];

struct cost {
	double calls;
	double instructions;
	double msr_accesses;
};

struct costs {
	struct cost stream;
	struct cost snapshot;
	struct cost two_tasks;
	double whole_switch;
	struct cost pmi;
	struct cost nmi;
};

struct partner {
	const struct perf_event_attr *attr;
	pthread_t thread;
	sem_t ready;
	atomic_bool stop;
};

static struct cost watched(void)
{
	return (struct cost){
		machine_get("watch.calls", 0),
		machine_get("watch.instructions", 0),
		machine_get("watch.msr_accesses", 0),
	};
}

static struct cost watch(enum function first, int count)
{
	for (int i = 0; i < count; i++)
		machine_set("watch.function", 0, addresses[first + i]);
	return watched();
}

/* The mean of an operation that makes @calls of the watched functions. */
static struct cost unwatch(struct cost start, int calls, int least)
{
	struct cost end = watched();
	double operations = (end.calls - start.calls) / calls;

	machine_set("watch.function", 0, 0);
	if (operations < least)
		ktap_bail("saw %.0f operations of %d", operations, least);
	return (struct cost){
		calls,
		(end.instructions - start.instructions) / operations,
		(end.msr_accesses - start.msr_accesses) / operations,
	};
}

static void start(struct pt_trace *trace, const struct perf_event_attr *attr,
		  enum pt_mode mode)
{
	pt_trace_open(trace, attr, SIZE, mode);
	pt_trace_enable(trace);
}

/* A driver that has stopped tracing is cheap. */
static void stop(struct pt_trace *trace)
{
	bool traced = pt_is_traced();

	pt_trace_finish(trace);
	pt_trace_close(trace);
	pt_trace_free(trace);
	if (!traced || trace->truncated || trace->partial)
		ktap_bail("trace was lost");
}

static void *yield_back(void *arg)
{
	struct partner *partner = arg;
	struct pt_trace trace;

	if (partner->attr)
		start(&trace, partner->attr, PT_STREAM);
	cpu_take_priority();
	sem_post(&partner->ready);
	while (!partner->stop)
		sched_yield();
	if (partner->attr)
		stop(&trace);
	return NULL;
}

static void yield_to_partner(void *unused, unsigned int times)
{
	while (times--)
		sched_yield();
}

/*
 * The caller and a partner have one real-time priority, so they take turns at
 * each sched_yield().  The partner is traced too if @both.
 */
static struct cost measure_switch(const struct perf_event_attr *attr, enum function add,
				  enum pt_mode mode, bool both, double *whole)
{
	struct partner partner = { both ? attr : NULL };
	struct pt_trace trace;
	struct cost cost;

	sem_init(&partner.ready, 0, 0);
	errno = pthread_create(&partner.thread, NULL, yield_back, &partner);
	if (errno)
		ktap_bail("starting a thread: %m");
	sem_wait(&partner.ready);
	start(&trace, attr, mode);
	sched_yield();

	cost = watch(add, 2);
	yield_to_partner(NULL, SWITCHES);
	cost = unwatch(cost, 2, SWITCHES);
	if (whole)
		*whole = bench_instructions(yield_to_partner, NULL);

	stop(&trace);
	partner.stop = true;
	pthread_join(partner.thread, NULL);
	sem_destroy(&partner.ready);
	return cost;
}

static struct cost measure_pmi(const struct perf_event_attr *attr, enum function handler)
{
	struct pt_trace trace;
	struct cost cost;

	start(&trace, attr, PT_STREAM);
	cost = watch(handler, 1);
	while (watched().calls < cost.calls + PMIS && pt_work(SIZE / 16))
		pt_trace_drain(&trace);
	cost = unwatch(cost, 1, PMIS);
	stop(&trace);
	return cost;
}

static struct costs measure_all(const char *pmu, enum function add)
{
	struct perf_event_attr attr = pt_attr(pmu);
	struct costs costs;

	costs.stream = measure_switch(&attr, add, PT_STREAM, false, &costs.whole_switch);
	costs.snapshot = measure_switch(&attr, add, PT_SNAPSHOT, false, NULL);
	costs.two_tasks = measure_switch(&attr, add, PT_STREAM, true, NULL);
	costs.pmi = measure_pmi(&attr, INTERRUPT);
	costs.nmi = measure_pmi(&attr, NMI);
	return costs;
}

static void report(const char *what, struct cost stock, struct cost ours,
		   const char *instructions_limit, const char *accesses_limit)
{
	char description[80];

	snprintf(description, sizeof(description), "PT: %s", what);
	bench_report(description, stock.instructions, ours.instructions, instructions_limit);
	snprintf(description, sizeof(description), "PT: %s, MSR accesses", what);
	bench_report(description, stock.msr_accesses, ours.msr_accesses, accesses_limit);
}

int main(void)
{
	struct costs stock, ours;

	pt_setup();
	/* It arms no hook before its first event, so this costs the built-in nothing. */
	pmuext_load_feature("intel_pt");
	kallsyms_find(names, addresses, NR_FUNCTIONS);
	cpu_take_priority();

	stock = measure_all(PT_BUILT_IN, STOCK_ADD);
	ours = measure_all(pt_our_pmu(), OUR_ADD);

	report("switch out and in", stock.stream, ours.stream, "<=0.90x", "<=4");
	report("switch out and in, snapshot", stock.snapshot, ours.snapshot, "<=0.90x", "<=4");
	report("switch between two traced tasks", stock.two_tasks, ours.two_tasks, "-", "-");
	bench_report("PT: round trip to another task, all of it", stock.whole_switch,
		     ours.whole_switch, "-");
	report("PMI", stock.pmi, ours.pmi, "<=1.00x", "<=1.00x");
	report("PMI, the whole NMI", stock.nmi, ours.nmi, "<=1.00x", "<=1.00x");
	return 0;
}
