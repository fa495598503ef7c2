// SPDX-License-Identifier: GPL-2.0
/* The model as an AMD processor, which counts SMIs with a core event and has no freeze. */
#include <errno.h>

#include "event.h"
#include "ktap.h"
#include "smi.h"

#define EVENT_AMD_SMIS	0x2b

int main(void)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_AMD_SMIS);
	int fds[SMI_NR_CPUS];

	smi_setup();
	ktap_result(smi_built_in_knob("cpu") == -ENOENT, "there is no built-in knob");

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		fds[cpu] = event_open(&attr, ANY_TASK, cpu);
	smi_now(3, SMI_SHORT);
	ktap_result(event_value(fds[0]) == 3 && !event_value(fds[1]),
		    "r2b counts SMIs on their CPU alone");

	smi_start(MACHINE_ALL_CPUS, 5, SMI_SHORT, SMI_SELDOM);
	smi_sleep(MACHINE_ALL_CPUS);
	ktap_result(event_value(fds[0]) == 8 && event_value(fds[1]) == 5,
		    "and those sent to all CPUs while they idle");
	ktap_finish();
}
