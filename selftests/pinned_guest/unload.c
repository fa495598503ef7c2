// SPDX-License-Identifier: GPL-2.0
/* Nothing takes the module or its hooks from under an armed vCPU. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "pebs_trial.h"
#include "pinned.h"
#include "sysfs.h"

#define KPROBES_ENABLED	"/sys/kernel/debug/kprobes/enabled"

static const struct guest_pebs pebs = { .events[2] = EVENT_BRANCHES };
static uint64_t host_ds_area[2];

static bool samples(struct vcpu *vcpu)
{
	return pinned_records_of(vcpu, &pebs, 20) >= 18;
}

/* Moves the vCPU there, runs it, and has the host take PEBS records of its own. */
static bool host_is_intact_on(int cpu, struct vcpu *vcpu)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_BRANCHES);
	uint64_t before;
	int fd;

	cpu_pin(cpu);
	vcpu_call(vcpu, guest_exits, 3, 0);
	if (machine_get("pebs.ds_area", cpu) != host_ds_area[cpu])
		return false;

	attr.precise_ip = 1;
	attr.exclude_guest = 1;
	attr.sample_period = 1009;
	before = machine_get("pebs.records", cpu);
	fd = event_open(&attr, THIS_TASK, ANY_CPU);
	vcpu_call(vcpu, guest_exits, 50, 0);
	close(fd);
	return machine_get("pebs.records", cpu) > before;
}

/* A sweep follows within a second. */
static bool kvm_is_let_go(const char *references_before)
{
	char references[16];

	for (int i = 0; i < 30; i++) {
		sysfs_read(references, sizeof(references), "/sys/module/kvm/refcnt");
		if (!strcmp(references, references_before))
			return true;
		usleep(100000);
	}
	return false;
}

static void test_tracing_switches(struct vm *vm)
{
	struct vcpu *vcpu = &vm->vcpus[0];
	unsigned long losses = pinned_read(getpid()).losses;

	ktap_result(sysfs_write("0", "/proc/sys/kernel/ftrace_enabled") == -EBUSY,
		    "ftrace cannot be switched off");
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	ktap_result(!sysfs_write("0", KPROBES_ENABLED) && samples(vcpu),
		    "with kprobes off, the guest still samples");

	/* KVM unmaps the buffer, to which the next record would go. */
	mprotect(vm->memory + vcpu->buffer, VCPU_BUFFER_SIZE, PROT_READ);
	mprotect(vm->memory + vcpu->buffer, VCPU_BUFFER_SIZE, PROT_READ | PROT_WRITE);
	pinned_records_of(vcpu, &pebs, 20);
	ktap_result(pinned_read(getpid()).losses > losses && pinned_run_until(vcpu, "none") &&
		    samples(vcpu), "and the guard still sees a loss and mends it");
	sysfs_write("1", KPROBES_ENABLED);
}

static void test_stopped_vcpu(struct vcpu *vcpu)
{
	ktap_result(samples(vcpu) && pinned_read(getpid()).armed == 1 &&
		    pmuext_try_unload() == -EWOULDBLOCK,
		    "rmmod is refused while a stopped vCPU is armed");
	cpu_pin(1);
	ktap_result(samples(vcpu) && machine_get("pebs.ds_area", 1) == host_ds_area[1],
		    "it samples on another CPU, which gets its own DS area back");

	pinned_deny(getpid());
	ktap_result(pmuext_try_unload() == -EWOULDBLOCK, "deny alone does not free the module");
	ktap_result(host_is_intact_on(0, vcpu), "it retracts on yet another move");
	ktap_result(!pmuext_try_unload(), "then rmmod succeeds");

	ktap_result(host_is_intact_on(1, vcpu) && host_is_intact_on(0, vcpu),
		    "without the module, each CPU keeps its DS area as the vCPU moves");
	ktap_result(!pinned_records_of(vcpu, &pebs, 20), "and the guest gets no records");
}

/* KVM has kept the capability. */
static void test_second_load(struct vm *vm)
{
	struct vcpu *vcpu = &vm->vcpus[0];
	char references[16];

	pmuext_load("pinned_guest_pebs=1 intel_pt=0 freeze_smi=0");
	ktap_result(!pinned_records_of(vcpu, &pebs, 20), "no permission outlives the module");
	sysfs_read(references, sizeof(references), "/sys/module/kvm/refcnt");
	pinned_allow(getpid());
	ktap_result(pinned_run_until(vcpu, "none") && samples(vcpu),
		    "a running guest samples again once it is allowed");

	pinned_deny(getpid());
	vcpu_call(vcpu, guest_exits, 1, 0);
	ktap_result(kvm_is_let_go(references), "the module holds kvm.ko only while it is needed");

	pinned_allow(getpid());
	ktap_result(pinned_run_until(vcpu, "none") && samples(vcpu), "and can hook it anew");
	vm_destroy(vm);
	ktap_result(!pmuext_try_unload(), "rmmod succeeds once an armed vCPU has gone");
}

int main(void)
{
	struct vm *vm;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine, which survives a failure");
	pebs_trial_setup();
	pinned_load();
	pinned_allow(getpid());
	vm = pinned_sampling_vm(&pebs);
	for (int cpu = 0; cpu < 2; cpu++)
		host_ds_area[cpu] = machine_get("pebs.ds_area", cpu);

	test_tracing_switches(vm);
	test_stopped_vcpu(&vm->vcpus[0]);
	test_second_load(vm);
	ktap_finish();
}
