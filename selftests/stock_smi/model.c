// SPDX-License-Identifier: GPL-2.0
/* The model's SMIs, as the built-in knob and the msr and intel_pt PMUs see them. */
#include <fcntl.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"
#include "pt_audit.h"
#include "smi.h"
#include "vm.h"

#define MSR_SMI_COUNT	0x34
#define CYCLES		300000

static int open_msr(const char *name, int cpu)
{
	struct perf_event_attr attr = event_attr_named("msr", name);

	return event_open(&attr, ANY_TASK, cpu);
}

static void test_count(void)
{
	int fds[] = { open_msr("smi", 0), open_msr("smi", 1) };
	struct smi_truth truth = smi_now(3, CYCLES);

	ktap_result(truth.count == 3 && truth.cycles == 3 * CYCLES,
		    "SMIs come in the number and the length asked for");
	ktap_result(event_value(fds[0]) == 3 && !event_value(fds[1]),
		    "msr/smi/ counts them on their CPU alone");

	smi_start(MACHINE_ALL_CPUS, 5, CYCLES, SMI_SELDOM);
	smi_sleep(MACHINE_ALL_CPUS);
	ktap_result(event_value(fds[0]) == 8 && event_value(fds[1]) == 5,
		    "and those sent to all CPUs while they idle");
	close(fds[0]);
	close(fds[1]);
}

static uint64_t read_smi_count(void)
{
	uint64_t value;
	int fd;

	module_require("msr");
	fd = open("/dev/cpu/0/msr", O_RDONLY | O_CLOEXEC);
	if (fd < 0 || pread(fd, &value, sizeof(value), MSR_SMI_COUNT) < 0)
		ktap_bail("reading SMI_COUNT: %m");
	close(fd);
	return value;
}

static void test_wrap(void)
{
	int fd;

	machine_set("smi.register", 0, UINT32_MAX - 1);
	fd = open_msr("smi", 0);
	smi_now(3, SMI_SHORT);
	ktap_result(event_value(fd) == 3 && read_smi_count() == 1,
		    "SMI_COUNT wraps at 32 bits");
	close(fd);
}

static void test_clock(const char *name, const char *truth_name)
{
	int fd = open_msr(name, 0);
	uint64_t truth = machine_get(truth_name, 0), counted = event_value(fd);

	smi_now(10, CYCLES);
	counted = event_value(fd) - counted;
	truth = machine_get(truth_name, 0) - truth;
	if (!ktap_result(counted <= truth && counted > truth - truth / 100,
			 "msr/%s/ runs on in SMM", name))
		ktap_diag("counted %lu of %lu", counted, truth);
	close(fd);
}

static void test_knob(bool freeze, struct vcpu *vcpu)
{
	const char *effect = freeze ? "leave SMM out" : "include SMM";

	smi_set_built_in_knob("cpu", freeze);
	ktap_result(smi_frozen_mask() == (freeze ? SMI_ALL_FROZEN : 0) &&
		    smi_counter_is(freeze, 0) && smi_counter_is(freeze, 1),
		    "at %d, the counters of each CPU %s", freeze, effect);
	ktap_result(smi_guest_counter_is(freeze, vcpu), "at %d, a guest's counters %s", freeze,
		    effect);
}

/* The handler's loop would take a bit of trace for each step. */
static void test_trace(bool freeze)
{
	struct perf_event_attr attr = pt_attr(PT_BUILT_IN);
	uint64_t steps, bytes;
	struct pt_trace trace;
	bool resumed;

	smi_set_built_in_knob("cpu", freeze);
	attr.exclude_kernel = 0;
	pt_trace_open(&trace, &attr, 64 * PT_PAGE, PT_SNAPSHOT);
	pt_trace_enable(&trace);

	steps = machine_get("smm.instructions", 0);
	bytes = machine_get("pt.bytes", 0);
	smi_now(1, 10 * CYCLES);
	bytes = machine_get("pt.bytes", 0) - bytes;
	steps = machine_get("smm.instructions", 0) - steps;
	resumed = pt_is_traced();

	if (!ktap_result(resumed && bytes < steps / 64,
			 "at %d, PT holds no SMM code, and goes on afterwards", freeze))
		ktap_diag("%lu bytes for %lu instructions in SMM", bytes, steps);
	pt_trace_finish(&trace);
	pt_trace_close(&trace);
	pt_trace_free(&trace);
}

static void test_suspend(void)
{
	smi_suspend();
	ktap_result(smi_frozen_mask() == 1U << 1 && smi_counter_is(false, 0),
		    "suspend loses DEBUGCTL, and the kernel restores it on CPU 1 alone");
	smi_set_built_in_knob("cpu", true);
	ktap_result(smi_built_in_knob("cpu") == 1 && smi_frozen_mask() == 1U << 1,
		    "the built-in knob still says 1, and writing 1 repairs nothing");
}

int main(void)
{
	struct vm *vm;

	smi_setup();
	ktap_result(smi_built_in_knob("cpu") == 1 && smi_frozen_mask() == SMI_ALL_FROZEN,
		    "the kernel boots with the bit set");
	test_count();
	test_wrap();
	test_clock("aperf", "all.cycles");
	test_clock("mperf", "all.ref_cycles");

	vm = vm_create(1);
	test_knob(false, &vm->vcpus[0]);
	test_knob(true, &vm->vcpus[0]);
	vm_destroy(vm);

	test_trace(false);
	test_trace(true);
	test_suspend();
	ktap_finish();
}
