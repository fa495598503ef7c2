// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "ktap.h"
#include "pinned.h"
#include "slowdown.h"
#include "sysfs.h"

#define EXITS_PER_LOOK	20
#define TIME_LIMIT_S	(5 * slowdown())

void pinned_load(void)
{
	module_remove("kvm_intel");
	pmuext_load("pinned_guest_pebs=1");
	module_require("kvm_intel");
}

static int write_pid(const char *file, pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	return sysfs_write(text, PINNED_SYSFS "/%s", file);
}

int pinned_allow(pid_t pid)
{
	return write_pid("allow", pid);
}

int pinned_deny(pid_t pid)
{
	return write_pid("deny", pid);
}

struct pinned_state pinned_read(pid_t pid)
{
	char text[4096], *rest = text, *line;
	int err = sysfs_read(text, sizeof(text), PINNED_SYSFS "/processes");

	if (err)
		ktap_bail(PINNED_SYSFS "/processes: %s", strerror(-err));
	while ((line = strsep(&rest, "\n"))) {
		struct pinned_state state = { .allowed = true };
		pid_t owner;

		if (sscanf(line, "%d", &owner) != 1 || owner != pid)
			continue;
		if (sscanf(line, "%*d %lu %lu %lu %lu %lu %63s", &state.vms, &state.ram_kb,
			   &state.unlocked_kb, &state.armed, &state.losses, state.obstacles) != 6)
			ktap_bail("cannot parse \"%s\"", line);
		return state;
	}
	return (struct pinned_state){};
}

bool pinned_run_until(struct vcpu *vcpu, const char *obstacles)
{
	time_t deadline = time(NULL) + TIME_LIMIT_S;
	struct pinned_state state;

	do {
		vcpu_call(vcpu, guest_exits, EXITS_PER_LOOK, 0);
		state = pinned_read(getpid());
		if (!strcmp(state.obstacles, obstacles))
			return true;
	} while (time(NULL) <= deadline);
	ktap_diag("the obstacles are \"%s\", expected \"%s\"", state.obstacles, obstacles);
	return false;
}

void pinned_prepare(struct vm *vm)
{
	if (mlock(vm->memory, VM_MEMORY_SIZE))
		ktap_bail("mlock: %m");
	if (!pinned_run_until(&vm->vcpus[0], "none"))
		ktap_bail("the guest's mapping does not become whole");
}

struct vm *pinned_sampling_vm(const struct guest_pebs *pebs)
{
	struct vm *vm = vm_create(1);

	pinned_prepare(vm);
	guest_pebs_start(&vm->vcpus[0], pebs);
	return vm;
}

unsigned int pinned_records_of(struct vcpu *vcpu, const struct guest_pebs *pebs,
			       unsigned int records)
{
	struct guest_records found;
	unsigned int good = 0;

	guest_pebs_discard(vcpu);
	vcpu_call(vcpu, guest_workload, records * GUEST_PEBS_PERIOD, 0);
	found = guest_pebs_records(vcpu, pebs);
	if (found.bad)
		ktap_bail("%u bad records", found.bad);
	for (int i = 0; i < GUEST_COUNTERS; i++)
		good += found.good[i];
	return good;
}
