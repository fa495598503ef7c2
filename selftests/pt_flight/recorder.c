// SPDX-License-Identifier: GPL-2.0
/* recorder [interruptions]: the flight recorder's life, short of a fault. */
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "cpu.h"
#include "module.h"
#include "pt_msr.h"
#include "sysfs.h"

#define KNOB	PMUEXT_SYSFS "/intel_pt/flight_recorder"

static struct perf_event_attr ours;

static int turn(const char *value)
{
	return sysfs_write(value, KNOB);
}

static bool reads(const char *suffix, const char *expected)
{
	char text[32];

	return !sysfs_read(text, sizeof(text), KNOB "%s", suffix) && !strcmp(text, expected);
}

static bool traces_kernel(int cpu)
{
	uint64_t before = machine_get("pt.bytes", cpu);

	cpu_pin(cpu);
	usleep(100);
	cpu_pin(0);
	return machine_get("pt.bytes", cpu) > before &&
	       (machine_get("pt.ctl", cpu) & (PT_CTL_KERNEL | PT_CTL_USER)) == PT_CTL_KERNEL;
}

static bool records(void)
{
	return reads("", "1") && reads("_cpus", "0-1") && traces_kernel(0) && traces_kernel(1);
}

static bool rests(void)
{
	return reads("_cpus", "") && !machine_get("pt.tracing", MACHINE_ALL_CPUS);
}

static bool said(const char *reason)
{
	return strstr(pt_last_rejection(), reason);
}

static void test_refused_by(const struct perf_event_attr *attr, const char *reason)
{
	int fd = event_open(attr, THIS_TASK, ANY_CPU);

	ktap_result(turn("1") == -EBUSY && said(reason) && reads("", "0") && rests(),
		    "it is refused, and says '%s'", reason);
	close(fd);
}

static void test_refusing(void)
{
	struct perf_event_attr theirs = pt_attr(PT_BUILT_IN);

	ktap_result(event_try_open(&ours, THIS_TASK, ANY_CPU) == -EBUSY &&
		    said("pmuext flight off") && said(KNOB) &&
		    event_try_open(&ours, ANY_TASK, 1) == -EBUSY,
		    "perf is refused, and told how to turn it off");
	ktap_result(event_try_open(&theirs, THIS_TASK, ANY_CPU) == -EBUSY &&
		    event_try_open(&theirs, ANY_TASK, 1) == -EBUSY && records(),
		    "so is whichever PMU is called intel_pt, and it records on");
}

static void test_hotplug(void)
{
	cpu_set_online(1, false);
	ktap_result(reads("_cpus", "0") && !machine_get("pt.tracing", 1) && traces_kernel(0),
		    "a CPU that goes offline stops");
	cpu_set_online(1, true);
	ktap_result(records(), "and records when it is back");
}

static void test_life(void)
{
	struct pt_registers registers = pt_registers_now();
	struct perf_event_attr theirs = pt_attr(PT_BUILT_IN);

	ktap_result(reads("", "0") && rests(), "it is off by default");
	ktap_result(turn("maybe") == -EINVAL && rests(), "the knob takes only a boolean");
	test_refused_by(&ours, "busy: perf has an event");
	if (theirs.type != ours.type)
		test_refused_by(&theirs, "busy: the built-in intel_pt driver");

	ktap_result(!turn("on\n") && !turn("Y") && records(), "it traces the kernel on every CPU");
	test_refusing();
	test_hotplug();

	ktap_result(!turn("n") && !turn("0\n") && reads("", "0") && rests() &&
		    pt_registers_unchanged(&registers), "off, it puts every register back");
	ktap_result(pt_traces_well(&ours) && pt_traces_well(&theirs), "and perf traces again");
	pmuext_unload();

	registers = pt_registers_now();
	cpu_set_online(1, false);
	pmuext_load("flight_recorder=1 pebs_guest=0 freeze_smi=0");
	cpu_set_online(1, true);
	ktap_result(records(), "the parameter turns it on, also for a CPU that comes later");
	ktap_result(!pmuext_try_unload() && pt_registers_unchanged(&registers),
		    "unloading turns it off, and puts every register back");
}

static void test_vmx(void)
{
	int kvm, vm;

	module_require("kvm_intel");
	kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	vm = ioctl(kvm, KVM_CREATE_VM, 0);
	ktap_result(vm >= 0 && reads("", "1") && rests(), "it rests where VMX forbids tracing");
	close(vm);
	close(kvm);
	module_remove("kvm_intel");
	ktap_result(records(), "and records after VMXOFF");
}

static void test_suspend(void)
{
	uint64_t resets = machine_get("power.resets", 0);

	machine_set("power.may_suspend", 0, 1);
	ktap_result(!sysfs_write("mem", "/sys/power/state") &&
		    machine_get("power.resets", 0) > resets && records(),
		    "it records after a sleep that has cleared the registers");
}

/* Lockdown cannot be lifted, so this comes last, and no module can be put back after it. */
static void test_lockdown(void)
{
	machine_set("pt.no_vmx", MACHINE_ALL_CPUS, 0);
	module_require("kvm_intel");
	if (turn("0") || mount("none", "/sys/kernel/security", "securityfs", 0, NULL))
		ktap_bail("preparing for lockdown: %m");
	ktap_result(!sysfs_write("integrity", "/sys/kernel/security/lockdown") && !turn("1") &&
		    records() && !turn("0"), "lockdown for integrity allows it");
	ktap_result(!sysfs_write("confidentiality", "/sys/kernel/security/lockdown") &&
		    turn("1") == -EPERM && said("lockdown:") && rests(),
		    "lockdown for confidentiality refuses it");
}

static void test_interruptions(void)
{
	ktap_result(!turn("1") && records(), "it records");
	test_vmx();
	test_suspend();
	test_lockdown();
}

int main(int argc, char **argv)
{
	bool interruptions = argc > 1;

	pt_setup();
	if (interruptions) {
		module_remove("kvm_intel");
		machine_set("pt.no_vmx", MACHINE_ALL_CPUS, 1);
	}
	pmuext_load("pebs_guest=0 freeze_smi=0");
	ours = pt_attr(pt_our_pmu());

	if (interruptions)
		test_interruptions();
	else
		test_life();
	ktap_finish();
}
