// SPDX-License-Identifier: GPL-2.0
/* Beside the built-in driver: each keeps the other out, and neither harms it. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_config.h"
#include "pt_msr.h"
#include "pt_scenes.h"

#define SIZE		(64 * PT_PAGE)
#define BUSY		"busy: the built-in intel_pt driver, LBR or BTS is in use"
/* CPUID offers it, and the test has the register refuse it. */
#define FALSE_PERIOD	5

static struct perf_event_attr theirs, ours;

static bool is_busy(const struct perf_event_attr *attr, pid_t task, int cpu)
{
	int fd = event_try_open(attr, task, cpu);

	if (fd >= 0)
		close(fd);
	return fd == -EBUSY;
}

static uint64_t enables(void)
{
	return machine_get("pt.enables", MACHINE_ALL_CPUS);
}

/* A CPU's event with room to spare is never switched, so any write is ours. */
static void test_load_during_trace(void)
{
	struct pt_trace traces[PT_NR_CPUS];
	bool untouched, complete = true;
	uint64_t writes;

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++)
		pt_trace_map(&traces[cpu], event_open(&theirs, ANY_TASK, cpu), SIZE, PT_STREAM);
	pt_audit_begin(NULL);
	for (int cpu = PT_NR_CPUS - 1; cpu >= 0; cpu--) {
		pt_trace_enable(&traces[cpu]);
		cpu_pin(cpu);
		pt_work(PT_PAGE);
	}

	writes = machine_get("pt.msr_writes", MACHINE_ALL_CPUS);
	pmuext_load_feature("intel_pt");
	pmuext_unload();
	pmuext_load_feature("intel_pt");
	ours = pt_attr(pt_our_pmu());
	ktap_result(is_busy(&ours, THIS_TASK, ANY_CPU) && !strcmp(pt_last_rejection(), BUSY),
		    "while the built-in driver traces, ours says that it is busy");
	untouched = machine_get("pt.msr_writes", MACHINE_ALL_CPUS) == writes;

	for (int cpu = PT_NR_CPUS - 1; cpu >= 0; cpu--) {
		cpu_pin(cpu);
		pt_work(PT_PAGE);
		pt_trace_finish(&traces[cpu]);
		pt_trace_close(&traces[cpu]);
	}
	pt_audit_end();
	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		complete &= pt_audit_complete(&traces[cpu], cpu);
		pt_trace_free(&traces[cpu]);
	}
	ktap_result(untouched, "insmod, rmmod and a refused open write no register");
	ktap_result(complete, "and its traces are complete");
}

static void test_late_probe(void)
{
	struct perf_event_attr attr = ours;

	attr.config = PT_PSB_PERIOD(FALSE_PERIOD);
	ktap_result(event_try_open(&attr, THIS_TASK, ANY_CPU) == -EOPNOTSUPP &&
		    !strcmp(pt_last_rejection(), "psb_period=5: not supported; allowed: 0,1,2,3,4"),
		    "the probe that had to wait is made at the first open");
}

static void test_exclusion(const char *what, const struct perf_event_attr *holder,
			   const struct perf_event_attr *other, pid_t task, int cpu)
{
	int fd = event_open(holder, task, cpu);
	uint64_t before = enables();
	bool busy = is_busy(other, THIS_TASK, ANY_CPU) && is_busy(other, ANY_TASK, 0) &&
		    is_busy(other, ANY_TASK, 1) && enables() == before;

	close(fd);
	ktap_result(busy && !is_busy(other, THIS_TASK, ANY_CPU),
		    "%s gives the other driver EBUSY until it is closed", what);
}

/* Older kernels keep such a group apart from other events, and miss the clash. */
static void test_grouped_exclusion(void)
{
	struct perf_event_attr counter = event_attr_raw(EVENT_INSTRUCTIONS);
	int leader = event_open(&counter, ANY_TASK, 1);
	int held = event_open(&ours, THIS_TASK, ANY_CPU);
	int sibling = event_try_open_in(&theirs, ANY_TASK, 1, leader, 0);

	ktap_result(sibling == -EBUSY, "ours keeps out a built-in event that a counter leads");
	close(sibling);
	close(held);

	sibling = event_try_open_in(&theirs, ANY_TASK, 1, leader, 0);
	ktap_result(sibling >= 0 && is_busy(&ours, THIS_TASK, ANY_CPU),
		    "and such an event keeps ours out");
	close(sibling);
	close(leader);
}

/* The range is all of user space but for its first @skip pages. */
static bool traces_with_filter(const struct perf_event_attr *attr, unsigned int skip)
{
	struct pt_scene scene = { .attr = *attr, .size = 8 * PT_PAGE };
	bool good;

	pt_scene_begin(&scene, PT_STREAM);
	good = !pt_set_filter(scene.trace.fd, "filter %#lx/%#lx", skip * PT_PAGE, 1UL << 47);
	for (int i = 0; i < 12; i++) {
		cpu_pin(i / 6);
		good &= pt_work(PT_PAGE) && machine_get("pt.addr0_a", i / 6) == skip * PT_PAGE;
		pt_trace_drain(&scene.trace);
	}
	pt_scene_end(&scene);
	cpu_pin(0);

	good = good && pt_audit_complete(&scene.trace, ANY_CPU);
	pt_trace_free(&scene.trace);
	return good;
}

/* The built-in driver does not write a range that it believes is there. */
static void test_in_turn(void)
{
	struct pt_registers registers;

	ktap_result(traces_with_filter(&theirs, 1), "the built-in driver traces");
	registers = pt_registers_now();
	ktap_result(traces_with_filter(&ours, 2), "then ours, with another range");
	ktap_result(pt_registers_unchanged(&registers), "which puts back what the first caches");
	ktap_result(traces_with_filter(&theirs, 1), "so that it traces again");
	ktap_result(traces_with_filter(&ours, 2), "and then ours again");

	pmuext_unload();
	ktap_result(traces_with_filter(&theirs, 1), "the built-in driver traces after rmmod");
}

int main(void)
{
	pt_setup();
	theirs = pt_attr(PT_BUILT_IN);
	machine_set("pt.refuse.psb", MACHINE_ALL_CPUS, 1 << FALSE_PERIOD);

	test_load_during_trace();
	test_late_probe();
	test_exclusion("a task's built-in event", &theirs, &ours, THIS_TASK, ANY_CPU);
	test_exclusion("a CPU's built-in event", &theirs, &ours, ANY_TASK, 1);
	test_exclusion("a task's event of ours", &ours, &theirs, THIS_TASK, ANY_CPU);
	test_exclusion("a CPU's event of ours", &ours, &theirs, ANY_TASK, 1);
	test_grouped_exclusion();
	test_in_turn();
	ktap_finish();
}
