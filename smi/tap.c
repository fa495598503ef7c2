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

static int set_tap(struct tap *tap, bool attach)
{
	int err;

	if (tap->attached == attach)
		return 0;

	if (attach)
		err = tracepoint_probe_register(tap->tracepoint, tap->probe, NULL);
	else
		err = tracepoint_probe_unregister(tap->tracepoint, tap->probe, NULL);
	if (!err)
		tap->attached = attach;
	return err;
}

int smi_taps_set(bool measuring, bool tracing)
{
	return set_tap(&msr_tap, measuring && !smi_hardware.no_durations) ?:
	       set_tap(&switch_tap, tracing);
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
