// SPDX-License-Identifier: GPL-2.0
/* Which guests get PEBS on a Skylake server, and what `pmuext pinned check` says of the rest. */
#include <asm/processor-flags.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "pebs_trial.h"
#include "pinned.h"
#include "slowdown.h"
#include "sysfs.h"

#define MEMORY_KB	(VM_MEMORY_SIZE / 1024)
/* Enough to take many steps to map. */
#define EXTRA_SIZE	(8 * VM_MEMORY_SIZE)

static const struct guest_pebs branches = { .events[1] = EVENT_BRANCHES };

static void test_trial(struct pebs_trial trial, const char *what)
{
	trial.prepare = pinned_prepare;
	ktap_result(pebs_trial_gives(&trial, TRIAL_RECORDS), "%d of %d records %s, with %s",
		    TRIAL_RECORDS, TRIAL_RECORDS, what, host_load_name(trial.host));
}

static void test_trials(void)
{
	struct pebs_trial trial = pebs_trial_on(2, HOST_IDLE);

	test_trial(pebs_trial_on(0, HOST_ONE_EVENT), "on counter 0");
	test_trial(pebs_trial_on(1, HOST_IDLE), "on counter 1");
	test_trial(pebs_trial_on(3, HOST_THREE_EVENTS), "on counter 3");

	trial.guest.records_per_pmi = 10;
	test_trial(trial, "and a PMI at each tenth");

	trial = pebs_trial_on(0, HOST_IDLE);
	trial.guest.events[3] = EVENT_STORES;
	test_trial(trial, "on each of two counters");

	trial = pebs_trial_on(0, HOST_PRECISE);
	trial.prepare = pinned_prepare;
	ktap_result(pebs_trial_gives(&trial, 0), "none beside a precise host event");
}

static bool check_says(const char *expected)
{
	char command[64], output[4096] = "";
	FILE *pipe;

	snprintf(command, sizeof(command), "pmuext pinned check --json %d | tr -d ' \\n'", getpid());
	pipe = popen(command, "r");
	if (!pipe || !fgets(output, sizeof(output), pipe))
		ktap_bail("%s: no output", command);
	pclose(pipe);
	if (strstr(output, expected))
		return true;
	ktap_diag("no %s in %s", expected, output);
	return false;
}

static void test_refused(struct vcpu *vcpu, const char *what, const char *cause)
{
	int wanted = pebs_trial_open("wanted_ns", THIS_TASK, ANY_CPU);
	int unsafe = pebs_trial_open("lost_unsafe_memory_ns", THIS_TASK, ANY_CPU);
	uint64_t written = machine_get("pebs.guest_records", TRIAL_CPU);
	char expected[64];

	ktap_result(!pinned_records_of(vcpu, &branches, 20) &&
		    written == machine_get("pebs.guest_records", TRIAL_CPU),
		    "a guest that is %s gets no records", what);
	ktap_result(event_value(unsafe) && event_value(unsafe) == event_value(wanted),
		    "all of its time is lost_unsafe_memory");
	snprintf(expected, sizeof(expected), "\"cause\":\"%s\"", cause);
	ktap_result(check_says(expected), "check gives the cause as %s", cause);
	close(unsafe);
	close(wanted);
}

static void test_served(struct vcpu *vcpu, const char *what)
{
	int wanted = pebs_trial_open("wanted", THIS_TASK, ANY_CPU);
	int active = pebs_trial_open("active", THIS_TASK, ANY_CPU);
	bool whole = pinned_run_until(vcpu, "none");
	uint64_t exits = machine_get("vm.exits", TRIAL_CPU);
	uint64_t before = event_value(active), lost = event_value(wanted) - before;
	unsigned int records = pinned_records_of(vcpu, &branches, 20);

	exits = machine_get("vm.exits", TRIAL_CPU) - exits;
	ktap_result(whole && records >= 19, "%s, it gets %u of 20", what, records);
	ktap_result(event_value(active) - before == exits &&
		    event_value(wanted) - event_value(active) == lost,
		    "each of its %lu VM entries counts once, as active", exits);
	close(active);
	close(wanted);
}

static void test_locks(struct vm *vm)
{
	struct vcpu *vcpu = &vm->vcpus[0];
	char *other = vm_map_memory(VM_MEMORY_SIZE);
	struct pinned_state state;

	pinned_run_until(vcpu, "unlocked,unmapped");
	test_refused(vcpu, "unlocked", "unlocked");

	mlock(vm->memory, VM_MEMORY_SIZE - GUEST_PAGE_SIZE);
	mlock(other, VM_MEMORY_SIZE);
	/* The next survey is then due. */
	usleep(150000);
	test_refused(vcpu, "one page short, though VmLck would cover it,", "partly_locked");
	state = pinned_read(getpid());
	ktap_result(state.vms == 1 && state.ram_kb == MEMORY_KB && state.unlocked_kb == 4 &&
		    !state.armed, "the module says that 4 of its %d KiB are unlocked", MEMORY_KB);
	munmap(other, VM_MEMORY_SIZE);

	mlock(vm->memory, VM_MEMORY_SIZE);
	test_served(vcpu, "once it is locked");
	ktap_result(check_says("\"id\":\"mapped\",\"holds\":true"), "check says that it is mapped");
}

static void pin(int ring, void *memory, size_t size)
{
	struct iovec buffer = { memory, size };

	syscall(SYS_io_uring_register, ring, IORING_UNREGISTER_BUFFERS, NULL, 0);
	if (size && syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1))
		ktap_bail("pinning through io_uring: %m");
}

static void test_pins(struct vm *vm)
{
	struct io_uring_params parameters = {};
	int ring = syscall(SYS_io_uring_setup, 1, &parameters);
	struct vcpu *vcpu = &vm->vcpus[0];

	pin(ring, vm->memory, VM_MEMORY_SIZE / 2);
	munlock(vm->memory + VM_MEMORY_SIZE / 2, VM_MEMORY_SIZE / 2);
	/* The next survey is then due. */
	usleep(150000);
	test_refused(vcpu, "locked and pinned, but only in one half,", "partly_locked");

	pin(ring, vm->memory, VM_MEMORY_SIZE);
	munlock(vm->memory, VM_MEMORY_SIZE);
	test_served(vcpu, "all pinned instead");

	mlock(vm->memory, VM_MEMORY_SIZE);
	pin(ring, NULL, 0);
	close(ring);
	test_served(vcpu, "locked again");

	munlock(vm->memory, VM_MEMORY_SIZE);
	ktap_result(!pinned_records_of(vcpu, &branches, 20), "munlock acts at once");
	mlock(vm->memory, VM_MEMORY_SIZE);
	test_served(vcpu, "and once more");
}

static void set_vmx(struct vcpu *vcpu, bool on)
{
	struct kvm_sregs sregs;

	ioctl(vcpu->fd, KVM_GET_SREGS, &sregs);
	sregs.cr4 = (sregs.cr4 & ~X86_CR4_VMXE) | (on ? X86_CR4_VMXE : 0);
	if (ioctl(vcpu->fd, KVM_SET_SREGS, &sregs))
		ktap_bail("setting CR4: %m");
}

static void test_nesting(struct vcpu *vcpu)
{
	set_vmx(vcpu, true);
	vcpu_call(vcpu, guest_exits, 1, 0);
	ktap_result(!pinned_read(getpid()).armed, "a vCPU retracts as soon as it turns VMX on");
	pinned_run_until(vcpu, "nested");
	test_refused(vcpu, "able to nest", "nested");
	set_vmx(vcpu, false);
	test_served(vcpu, "with VMX off again");
}

/* The guest never touches this memory, and neither has the host. */
static void test_filling(struct vm *vm)
{
	struct vcpu *vcpu = &vm->vcpus[0];
	char *extra = vm_map_memory(EXTRA_SIZE);
	const struct kvm_userspace_memory_region slot = {
		.slot = 1,
		.guest_phys_addr = 1ULL << 32,
		.memory_size = EXTRA_SIZE,
		.userspace_addr = (uintptr_t)extra,
	};
	char *last = extra + EXTRA_SIZE - GUEST_PAGE_SIZE;
	unsigned char resident;

	if (mlock2(extra, EXTRA_SIZE, MLOCK_ONFAULT) || mprotect(last, GUEST_PAGE_SIZE, PROT_READ) ||
	    ioctl(vm->fd, KVM_SET_USER_MEMORY_REGION, &slot))
		ktap_bail("adding memory: %m");
	test_refused(vcpu, "not yet faulted in", "unmapped");

	ktap_result(pinned_run_until(vcpu, "unmapped,stuck"), "a read-only page stops the filling");
	test_refused(vcpu, "stuck", "stuck");

	mprotect(last, GUEST_PAGE_SIZE, PROT_READ | PROT_WRITE);
	test_served(vcpu, "with its mapping whole");
	ktap_result(!mincore(last, GUEST_PAGE_SIZE, &resident) && resident & 1 && !*last,
		    "the last page has been faulted in, and is still blank");
}

static void test_one_guest(void)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];

	guest_pebs_start(vcpu, &branches);
	mlock(vm->memory, VM_MEMORY_SIZE);
	test_refused(vcpu, "locked but not allowed", "not_allowed");
	munlock(vm->memory, VM_MEMORY_SIZE);

	ktap_result(!pinned_allow(getpid()), "a process can be allowed after it made its VM");
	test_locks(vm);

	ktap_result(!pinned_deny(getpid()), "it can be denied");
	test_refused(vcpu, "denied", "not_allowed");
	pinned_allow(getpid());
	test_served(vcpu, "allowed again");

	test_pins(vm);
	test_nesting(vcpu);
	test_filling(vm);
	vm_destroy(vm);
}

/* Each vCPU has a CPU, and we interrupt one of them to unmap the buffers of both. */
static void test_two_vcpus(void)
{
	struct vm *vm = vm_create(2);
	unsigned int rounds = 0;
	unsigned long losses;

	pinned_prepare(vm);
	losses = pinned_read(getpid()).losses;
	for (int i = 1; i >= 0; i--) {
		cpu_pin(i);
		guest_pebs_prepare(&vm->vcpus[i], &branches);
		vcpu_start_thread(&vm->vcpus[i], guest_pebs_counters(&branches));
	}

	for (int i = 0; i < 10; i++) {
		guest_pebs_discard(&vm->vcpus[0]);
		guest_pebs_discard(&vm->vcpus[1]);
		for (int left = 200 * slowdown();
		     left && (!guest_pebs_held(&vm->vcpus[0]) || !guest_pebs_held(&vm->vcpus[1]));
		     left--)
			usleep(1000);
		rounds += pinned_read(getpid()).armed == 2;
		mprotect(vm->memory, VM_MEMORY_SIZE, PROT_READ | PROT_WRITE | (i % 2 ? 0 : PROT_EXEC));
	}
	ktap_result(rounds == 10 && pinned_read(getpid()).losses >= losses + 10,
		    "two vCPUs lose their mapping 10 times, and both were armed in %u", rounds);

	vcpu_stop_thread(&vm->vcpus[0]);
	vcpu_stop_thread(&vm->vcpus[1]);
	vm_destroy(vm);
}

/* With the guest's handler, a PMI takes under 200 us of the emulated machine. */
static void test_throttle(void)
{
	const struct guest_pebs eager = { .events[0] = EVENT_BRANCHES, .records_per_pmi = 1 };
	int throttled = pebs_trial_open("lost_unscheduled", THIS_TASK, ANY_CPU);
	struct vm *vm = pinned_sampling_vm(&eager);
	struct vcpu *vcpu = &vm->vcpus[0];
	uint64_t pmis;

	guest_pebs_run(vcpu, 100);
	pmis = vcpu->mailbox->pmis;
	ktap_result(pmis == 100 && !event_value(throttled), "%lu PMIs for 100 records", pmis);

	/* On a kernel that checks its locks, a guest cannot reach the lowest limit. */
	if (slowdown() == 1) {
		sysfs_write("1000", PINNED_SYSFS "/max_pmi_rate");
		guest_pebs_run(vcpu, 1000);
		pmis = vcpu->mailbox->pmis - pmis;
		ktap_result(pmis > 20 && pmis < 80 && event_value(throttled),
			    "at a max_pmi_rate of 1000, %lu in the 50 ms of 1000 records", pmis);
	}
	vm_destroy(vm);
	close(throttled);
}

int main(void)
{
	int keeps_hooks;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine, which survives a failure");
	pebs_trial_setup();
	pinned_load();

	/* Arming the hooks for each count would take most of the time. */
	keeps_hooks = pebs_trial_open("wanted_ns", THIS_TASK, ANY_CPU);
	test_one_guest();
	close(keeps_hooks);

	test_trials();
	test_two_vcpus();
	test_throttle();
	ktap_finish();
}
