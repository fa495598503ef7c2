// SPDX-License-Identifier: GPL-2.0
/* A CPU goes offline during a trace, and comes back the same, or weaker. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_config.h"
#include "pt_cpus.h"
#include "pt_msr.h"
#include "pt_scenes.h"

#define CPU	1

static struct pt_scene scene = { .size = 32 * PT_PAGE };

static bool work_on(int cpu)
{
	cpu_pin(cpu);
	return pt_work(PT_PAGE);
}

static void test_task_event(void)
{
	struct perf_event_attr theirs = pt_attr(PT_BUILT_IN);
	struct pt_registers registers = pt_registers_now();
	bool traced;

	pt_scene_begin(&scene, PT_STREAM);
	traced = work_on(CPU);
	cpu_set_online(CPU, false);
	traced &= work_on(0);
	cpu_set_online(CPU, true);
	traced &= work_on(CPU);
	ktap_result(event_try_open(&theirs, ANY_TASK, CPU) == -EBUSY,
		    "no other event gets a CPU that has come back");
	pt_scene_end(&scene);

	ktap_result(traced && pt_audit_complete(&scene.trace, ANY_CPU),
		    "a task loses no trace when its CPU goes and returns");
	ktap_result(pt_registers_unchanged(&registers), "and every register is restored");
}

static void test_cpu_event(void)
{
	struct pt_trace trace;
	bool traced, stopped;

	pt_trace_map(&trace, event_open(&scene.attr, ANY_TASK, CPU), scene.size, PT_STREAM);
	pt_audit_begin(&trace);
	pt_trace_enable(&trace);
	traced = work_on(CPU);
	cpu_pin(0);
	cpu_set_online(CPU, false);
	stopped = !machine_get("pt.tracing", CPU);
	pt_trace_finish(&trace);
	pt_trace_close(&trace);
	pt_audit_end();

	ktap_result(traced && stopped && pt_audit_sound(&trace, CPU) && !trace.truncated,
		    "a CPU's event stops with it, and delivers all that it traced");
	ktap_result(event_try_open(&scene.attr, ANY_TASK, CPU) == -ENODEV,
		    "an offline CPU takes no event");
	pt_trace_free(&trace);
}

/* The CPU is offline, and the scene's event is more than it will be able to do. */
static void test_skipped(const char *lack, void (*weaken)(int cpu), const char *filter)
{
	bool skipped, resumed;
	uint64_t faults;

	pt_scene_begin(&scene, PT_STREAM);
	if (filter && pt_set_filter(scene.trace.fd, "%s", filter))
		ktap_bail("setting a filter: %s", pt_last_rejection());
	weaken(CPU);
	cpu_set_online(CPU, true);

	faults = machine_get("pt.faults", MACHINE_ALL_CPUS);
	skipped = !work_on(CPU);
	resumed = work_on(0);
	pt_scene_end(&scene);

	ktap_result(skipped && resumed && scene.trace.partial &&
		    pt_audit_sound(&scene.trace, ANY_CPU) &&
		    machine_get("pt.faults", MACHINE_ALL_CPUS) == faults,
		    "a late CPU %s is skipped, with a flag and no fault", lack);
}

static void check_refusal(const char *reason)
{
	ktap_result(event_try_open(&scene.attr, THIS_TASK, ANY_CPU) == -EOPNOTSUPP &&
		    strstr(pt_last_rejection(), reason), "and a new event is told: %s", reason);
}

static void test_weaker_cpus(void)
{
	scene.attr.config = PT_TSC | PT_CYC;
	test_skipped("that lies", pt_cpu_make_liar, NULL);
	check_refusal("cyc=1: not supported; allowed: 0");

	scene.attr.config = PT_TSC;
	cpu_pin(CPU);
	ktap_result(pt_traces_well(&scene.attr), "an event that asks for less traces there");
	cpu_pin(0);

	cpu_set_online(CPU, false);
	test_skipped("with too few ranges", pt_cpu_make_weak, "filter 1/0x7fffffffffff,stop 1/1");

	cpu_set_online(CPU, false);
	test_skipped("with single-entry ToPA", pt_cpu_make_single_entry, NULL);
	check_refusal("CPU 1 has only single-entry ToPA");
}

int main(void)
{
	pt_setup();
	pmuext_load_feature("intel_pt");
	scene.attr = pt_attr(pt_our_pmu());

	test_task_event();
	test_cpu_event();
	test_weaker_cpus();
	ktap_finish();
}
