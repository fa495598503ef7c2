// SPDX-License-Identifier: GPL-2.0
/*
 * sweep read|switch: an SMI arrives at each instruction in turn of an operation
 * that closes a window.  Wherever it falls, it is measured once.
 */
#include <string.h>
#include <unistd.h>

#include "ktap.h"
#include "smm_meter.h"

#define MAX_FAILURES	5

static struct smm_meter meter;

static void read_cycles(void)
{
	event_value(meter.fds[SMM_CYCLES]);
}

static void read_count(void)
{
	event_value(meter.fds[SMM_COUNT]);
}

static void switch_out_and_in(void)
{
	usleep(100);
}

/* The least of a few tries, since an interrupt makes one longer. */
static uint64_t steps_of(void (*operation)(void))
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		uint64_t steps = machine_get("all.ref_cycles", 0);

		operation();
		steps = (machine_get("all.ref_cycles", 0) - steps) / SMI_TICKS_PER_STEP;
		if (steps < least)
			least = steps;
	}
	return least;
}

static void sweep(const char *what, void (*operation)(void))
{
	uint64_t steps = steps_of(operation);
	int failures = 0;

	machine_set("smi.cycles", 0, SMI_SHORT);
	smm_meter_take(&meter);
	for (uint64_t step = 1; step <= steps && failures < MAX_FAILURES; step++) {
		struct smi_truth start = smi_truth(0);

		machine_set("smi.after", 0, step);
		operation();
		while (machine_get("smi.count", 0) == start.count)
			;
		if (smm_is_accurate(smm_meter_take(&meter), smi_truth_since(start, 0)))
			continue;
		ktap_diag("that SMI came after %lu steps", step);
		failures++;
	}
	ktap_result(!failures, "an SMI at any of the %lu steps of %s is exact, and within 1%%",
		    steps, what);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		ktap_bail("usage: sweep read|switch");
	smi_setup();
	pmuext_load_feature("freeze_smi");
	smm_meter_open(&meter, ANY_TASK, 0, 0);

	if (!strcmp(argv[1], "read")) {
		sweep("reading smm_cycles", read_cycles);
		sweep("reading smi_count", read_count);
	} else {
		struct perf_event_attr attr = smm_attr(SMM_CYCLES);
		int fd = event_open(&attr, THIS_TASK, ANY_CPU);

		sweep("a measured task's sleep", switch_out_and_in);
		close(fd);
	}
	smm_meter_close(&meter);
	ktap_finish();
}
