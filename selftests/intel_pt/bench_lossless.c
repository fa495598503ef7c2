// SPDX-License-Identifier: GPL-2.0
/* What lossless costs a busy thread whose reader keeps up, against pmuext's plain tracing. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <x86intrin.h>

#include "bench.h"
#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_audit.h"
#include "pt_config.h"

#define SIZE	(16 * PT_PAGE)
#define CALLS	400000

struct cost {
	double instructions;
	double ticks;
};

static atomic_bool finished;

/* It copies nothing, so that its speed is not the test's. */
static void *keep_up(void *arg)
{
	struct pt_trace *trace = arg;
	struct pollfd reader = { trace->fd, POLLIN };

	cpu_pin(1);
	while (!finished) {
		poll(&reader, 1, 10);
		__atomic_store_n(&trace->page->aux_tail, trace->page->aux_head, __ATOMIC_RELEASE);
	}
	return NULL;
}

static void nothing(void)
{
}

/* Nothing but indirect calls: about as much trace as an instruction can make. */
static struct cost work(void)
{
	static void (*const volatile callee)(void) = nothing;
	uint64_t instructions = machine_get("all.instructions", 0), ticks = __rdtsc();

	for (int i = 0; i < CALLS; i++)
		callee();
	return (struct cost){ machine_get("all.instructions", 0) - instructions, __rdtsc() - ticks };
}

static struct cost measure(uint64_t terms)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());
	uint64_t stops = machine_get("pt.stops", 0);
	struct pt_trace trace;
	pthread_t reader;
	struct cost cost;

	attr.config1 = terms;
	pt_trace_open(&trace, &attr, SIZE, PT_STREAM);
	finished = false;
	pthread_create(&reader, NULL, keep_up, &trace);
	poll(NULL, 0, 20);

	pt_trace_enable(&trace);
	cost = work();
	pt_trace_disable(&trace);

	finished = true;
	pthread_join(reader, NULL);
	if (machine_get("pt.stops", 0) != stops || trace.page->aux_head < 10 * SIZE)
		ktap_bail("trace was lost");
	pt_trace_close(&trace);
	return cost;
}

int main(void)
{
	struct cost plain, lossless;

	pt_setup();
	pmuext_load_feature("intel_pt");
	cpu_take_priority();
	plain = measure(0);
	lossless = measure(PT_LOSSLESS);

	bench_report("PT: lossless against our plain tracing, fast reader", plain.instructions,
		     lossless.instructions, "<=1.02x");
	bench_report("PT: the same, in ticks of the TSC", plain.ticks, lossless.ticks, "<=1.02x");
	return 0;
}
