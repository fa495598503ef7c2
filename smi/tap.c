// SPDX-License-Identifier: GPL-2.0
/* Our probes on the kernel's tracepoints. */
#include <linux/tracepoint.h>
#include <asm/msr-trace.h>
#include <trace/events/sched.h>

#include "hardware.h"
#include "meter.h"
#include "reading.h"
#include "tap.h"

struct tap {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
	bool attached;
};

static struct tap msr_tap = { .name = "write_msr", .probe = smi_on_msr_write };
static struct tap switch_tap = { .name = "sched_switch", .probe = smi_on_switch };

static int attach(struct tap *tap, bool wanted)
{
	int err;

	if (!wanted || tap->attached)
		return 0;

	err = tracepoint_probe_register(tap->tracepoint, tap->probe, NULL);
	tap->attached = !err;
	return err;
}

static void detach(struct tap *tap, bool wanted)
{
	if (wanted || !tap->attached)
		return;

	tracepoint_probe_unregister(tap->tracepoint, tap->probe, NULL);
	tap->attached = false;
}

int smi_taps_attach(bool measuring, bool tracing)
{
	return attach(&msr_tap, measuring && !smi_hardware.no_durations) ?:
	       attach(&switch_tap, tracing);
}

void smi_taps_detach(bool measuring, bool tracing)
{
	detach(&msr_tap, measuring);
	detach(&switch_tap, tracing);
}

static void match(struct tracepoint *tracepoint, void *data)
{
	struct tap *tap = data;

	if (!strcmp(tracepoint->name, tap->name))
		tap->tracepoint = tracepoint;
}

int smi_taps_start(void)
{
	check_trace_callback_type_write_msr(smi_on_msr_write);
	check_trace_callback_type_sched_switch(smi_on_switch);

	for_each_kernel_tracepoint(match, &msr_tap);
	for_each_kernel_tracepoint(match, &switch_tap);
	return msr_tap.tracepoint && switch_tap.tracepoint ? 0 : -ENOENT;
}

/* Both are detached, but one may still be running. */
void smi_taps_stop(void)
{
	tracepoint_synchronize_unregister();
}
