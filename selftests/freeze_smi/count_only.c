// SPDX-License-Identifier: GPL-2.0
/* count_only intel|amd: a processor that cannot freeze says so, and still counts SMIs. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "smi_tracer.h"
#include "smm_meter.h"
#include "sysfs.h"
#include "user.h"

#define AMD_COUNTERS	6
#define AMD_CYCLES	0x76

static struct smm_counters idle;

static void test_refusals(const char *reason)
{
	static const enum smm_event durations[] = { SMM_CYCLES, SMM_NS, SMM_RESIDUAL };
	bool refused = true;
	char line[128];

	ktap_result(sysfs_write("1", SMM_KNOB) == -EOPNOTSUPP &&
		    sysfs_write("0", SMM_KNOB) == -EOPNOTSUPP,
		    "a write to the knob gives EOPNOTSUPP");
	ktap_result(sysfs_write("2", SMM_KNOB) == -EINVAL, "a bad one still gives EINVAL");
	ktap_result(smm_file_is("freeze_on_smi", "0") && smm_file_is("frozen_cpus", "") &&
		    !smi_frozen_mask(), "it reads 0, and no CPU is frozen");

	snprintf(line, sizeof(line), "unsupported: %s", reason);
	ktap_result(smm_file_is("durations", line), "durations are %s", line);
	/* By number, as the names of what cannot work may be hidden. */
	for (size_t i = 0; i < sizeof(durations) / sizeof(*durations); i++) {
		struct perf_event_attr attr = event_attr_of("smm");

		attr.config = durations[i];
		refused &= smm_refuses(&attr, ANY_TASK, 0, EOPNOTSUPP, reason);
	}
	ktap_result(refused, "and their events are refused with that reason");
}

static void test_count(int counters)
{
	struct perf_event_attr attr = smm_attr(SMM_COUNT);
	int cpus[] = { event_open(&attr, ANY_TASK, 0), event_open(&attr, ANY_TASK, 1) };
	int task = event_open(&attr, THIS_TASK, ANY_CPU);

	smi_now(3, SMI_SHORT);
	cpu_pin(1);
	smi_now(1, SMI_SHORT);
	cpu_pin(0);
	smi_start(MACHINE_ALL_CPUS, 2, SMI_SHORT, SMI_SELDOM);
	usleep(50000);
	ktap_result(event_value(cpus[0]) == 5 && event_value(cpus[1]) == 3,
		    "smi_count is exact for each CPU, busy or idle");
	ktap_result(event_value(task) == 4, "and for a task");
	ktap_result(smm_counters_taken(&idle, 0) == counters, "counters that it takes: %d",
		    counters);
	close(task);
	close(cpus[1]);
	close(cpus[0]);
}

static void test_tracepoint(void)
{
	struct smi_tracer tracer;
	struct smi_record record;

	smi_tracer_open(&tracer, 0);
	smi_now(1, SMI_SHORT);
	ktap_result(smi_tracer_take(&tracer, &record, 1) == 1 && record.count == 1 &&
		    record.pid == getpid() && record.fault == SMI_FAULT_UNSUPPORTED &&
		    !record.duration_ns, "the tracepoint gives the task, and no duration");
	smi_tracer_close(&tracer);
}

static void test_amd_counter(void)
{
	struct perf_event_attr attr = smm_attr(SMM_COUNT), hog = event_attr_raw(AMD_CYCLES);
	int hogs[AMD_COUNTERS];

	attr.exclude_kernel = 1;
	user_drop_privilege();
	ktap_result(smm_refuses(&attr, THIS_TASK, ANY_CPU, EACCES, "needs CAP_PERFMON"),
		    "as it takes a counter, it needs privilege");
	user_regain_privilege();

	hog.pinned = 1;
	for (int i = 0; i < AMD_COUNTERS; i++)
		hogs[i] = event_open(&hog, ANY_TASK, 0);
	ktap_result(smm_refuses(&attr, ANY_TASK, 0, EBUSY, "CPU 0 has no free counter"),
		    "and is refused when none is free");
	for (int i = 0; i < AMD_COUNTERS; i++)
		close(hogs[i]);
}

int main(int argc, char **argv)
{
	bool amd;

	if (argc != 2)
		ktap_bail("usage: count_only intel|amd");
	amd = !strcmp(argv[1], "amd");
	smi_setup();
	/* Turns an ordinary machine into one like the profile no-freeze. */
	if (!amd && !machine_get("smi.no_freeze", 0)) {
		smi_set_built_in_knob("cpu", false);
		machine_set("smi.no_freeze", MACHINE_ALL_CPUS, 1);
	}
	idle = smm_counters_now();
	pmuext_load_feature("freeze_smi");

	test_refusals(amd ? "AMD CPUs cannot freeze their counters in SMM" :
			    "this CPU cannot freeze its counters in SMM");
	test_count(amd ? 1 : 0);
	test_tracepoint();
	if (amd)
		test_amd_counter();
	ktap_result(smm_counters_unchanged(&idle) && !pmuext_try_unload(),
		    "no counter stays taken, and rmmod succeeds");
	ktap_finish();
}
