// SPDX-License-Identifier: GPL-2.0
/* When perf throttles a group's sampling leader, our events in it go on as they were. */
#include "cpu.h"
#include "loop.h"
#include "machine.h"
#include "module.h"
#include "pt_trace.h"
#include "slowdown.h"
#include "smi.h"
#include "sysfs.h"

#define SYSCTL		"/proc/sys/kernel"
#define PERIOD		10000
#define ROUNDS		20
#define ROUND_LOOPS	(20000UL * slowdown())

/* The rate can be set only while perf may lower it. */
static void throttle_at_once(void)
{
	if (sysfs_write("99", SYSCTL "/perf_cpu_time_max_percent") ||
	    sysfs_write("1", SYSCTL "/perf_event_max_sample_rate") ||
	    sysfs_write("0", SYSCTL "/perf_cpu_time_max_percent"))
		ktap_bail("cannot limit the rate of samples");
}

static int join(struct perf_event_attr attr, int leader)
{
	int fd = event_try_open_in(&attr, THIS_TASK, ANY_CPU, leader, 0);

	if (fd < 0)
		ktap_bail("cannot open an event of type %u in the group: %d", attr.type, fd);
	return fd;
}

int main(void)
{
	struct perf_event_attr sampling = event_attr_raw(EVENT_INSTRUCTIONS);
	unsigned int traced = 0;
	struct pt_trace trace;
	int leader, smis;
	uint64_t counted;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine's SMIs");

	cpu_pin(0);
	pmuext_load("");
	throttle_at_once();
	sampling.sample_period = PERIOD;
	leader = join(sampling, NO_GROUP);
	smis = join(event_attr_named("smm", "smi_count"), leader);
	pt_trace_map(&trace, join(pt_attr(pt_our_pmu()), leader), 16 * PT_PAGE, PT_SNAPSHOT);
	pt_trace_enable(&trace);

	for (int i = 0; i < ROUNDS; i++) {
		loop_run(ROUND_LOOPS);
		traced += machine_get("pt.tracing", 0);
		smi_now(1, SMI_SHORT);
	}

	counted = event_value(leader);
	ktap_result(counted < ROUNDS * ROUND_LOOPS * LOOP_INSTRUCTIONS / 2,
		    "the leader is throttled for most of the time, and counts %lu", counted);
	ktap_result(traced == ROUNDS, "tracing is on at %u of %u looks", traced, ROUNDS);
	ktap_result(event_value(smis) == ROUNDS, "%lu SMIs are counted", event_value(smis));
	ktap_finish();
}
