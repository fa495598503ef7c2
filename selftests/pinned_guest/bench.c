// SPDX-License-Identifier: GPL-2.0
/* What pinned guest PEBS adds to a VM exit. On stock, the same guests only count. */
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"
#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "pebs_trial.h"
#include "pinned.h"

static const struct guest_pebs pebs = { .events[0] = EVENT_BRANCHES };

static void take_exits(void *vcpu, unsigned int times)
{
	vcpu_call(vcpu, guest_exits, times, 0);
}

static double measure(struct vm *vm)
{
	double cost = bench_instructions(take_exits, &vm->vcpus[0]);

	vm_destroy(vm);
	return cost;
}

static struct vm *counting_vm(void)
{
	struct vm *vm = vm_create_counting(1);

	vcpu_wrmsr(&vm->vcpus[0], MSR_EVTSEL0, EVTSEL_COUNT | EVENT_BRANCHES);
	vcpu_wrmsr(&vm->vcpus[0], MSR_GLOBAL_CTRL, 1);
	return vm;
}

static struct vm *armed_vm(void)
{
	struct vm *vm = pinned_sampling_vm(&pebs);

	if (!pinned_records_of(&vm->vcpus[0], &pebs, 2))
		ktap_bail("the guest is not sampling");
	return vm;
}

static struct vm *refused_vm(void)
{
	struct vm *vm = vm_create(1);

	guest_pebs_start(&vm->vcpus[0], &pebs);
	return vm;
}

int main(void)
{
	double idle, counting;
	struct vm *vm;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine's instruction count");
	pebs_trial_setup();
	idle = measure(vm_create_counting(1));
	counting = measure(counting_vm());

	pmuext_load("");
	bench_report("Skylake VM exit, pinned_guest_pebs=0", idle,
		     measure(vm_create_counting(1)), "<=1.01x");
	pmuext_unload();

	pinned_load();
	bench_report("Skylake VM exit, nobody allowed", idle, measure(vm_create(1)), "<=1.01x");

	pinned_allow(getppid());
	bench_report("Skylake VM exit, another process allowed", idle, measure(vm_create(1)),
		     "<=1.10x");
	bench_report("Skylake VM exit, the same, and wanting PEBS", counting,
		     measure(refused_vm()), "<=1.10x");

	pinned_allow(getpid());
	vm = vm_create(1);
	pinned_prepare(vm);
	bench_report("Skylake VM exit, allowed but not sampling", idle, measure(vm), "<=1.10x");
	bench_report("Skylake VM exit, armed", counting, measure(armed_vm()), "<=1.25x");
	return 0;
}
