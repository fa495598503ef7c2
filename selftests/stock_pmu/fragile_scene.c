// SPDX-License-Identifier: GPL-2.0
/* fragile_scene SCENE: take PEBS records with something in their way, for fragile.sh. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "loop.h"
#include "machine.h"
#include "pebs_trial.h"

/* The last large page of the guest's first gigabyte, where it has nothing else. */
#define WINDOW_INDEX	511
#define WINDOW		((uint64_t)WINDOW_INDEX << 21)
#define WINDOW_SLOT	31

#define PTE_LARGE_PAGE	0x83
#define PTE_ACCESSED	0x20
#define PTE_DIRTY	0x40

#define RECORDS		10

static struct guest_pebs guest = { .events = { EVENT_BRANCHES } };

static uint64_t *table_at(struct vm *vm, uint64_t entry)
{
	return (uint64_t *)(vm->memory + (entry & -GUEST_PAGE_SIZE));
}

static uint64_t *window_entry(struct vcpu *vcpu)
{
	struct kvm_sregs sregs;
	uint64_t *table;

	if (ioctl(vcpu->fd, KVM_GET_SREGS, &sregs))
		ktap_bail("KVM_GET_SREGS: %m");
	table = table_at(vcpu->vm, sregs.cr3);
	table = table_at(vcpu->vm, table[0]);
	return table_at(vcpu->vm, table[0]) + WINDOW_INDEX;
}

static void set_window_slot(struct vm *vm, uint32_t flags)
{
	static char page[GUEST_PAGE_SIZE] __attribute__((__aligned__(GUEST_PAGE_SIZE)));
	const struct kvm_userspace_memory_region region = {
		.slot = WINDOW_SLOT,
		.flags = flags,
		.guest_phys_addr = WINDOW,
		.memory_size = sizeof(page),
		.userspace_addr = (uintptr_t)page,
	};

	if (ioctl(vm->fd, KVM_SET_USER_MEMORY_REGION, &region))
		ktap_bail("KVM_SET_USER_MEMORY_REGION: %m");
}

/* The guest's own accesses then set no bit on the buffer's behalf. */
static void move_buffer_to_window(struct vcpu *vcpu)
{
	struct debug_store *ds = &vcpu->mailbox->ds;

	set_window_slot(vcpu->vm, 0);
	*window_entry(vcpu) = WINDOW | PTE_LARGE_PAGE;
	vcpu_call(vcpu, guest_touch, WINDOW, 0);
	ds->pebs_base = WINDOW;
	ds->pebs_index = WINDOW;
	/* The second page has no memory, but only one scene gets that far. */
	ds->pebs_maximum = WINDOW + 2 * GUEST_PAGE_SIZE;
}

static void spoil_window(struct vcpu *vcpu, const char *scene)
{
	if (!strcmp(scene, "unaccessed"))
		*window_entry(vcpu) &= ~PTE_ACCESSED;
	else if (!strcmp(scene, "clean"))
		*window_entry(vcpu) &= ~PTE_DIRTY;
	else if (!strcmp(scene, "logged"))
		set_window_slot(vcpu->vm, KVM_MEM_LOG_DIRTY_PAGES);
	else if (!strcmp(scene, "straddling"))
		vcpu->mailbox->ds.pebs_index = WINDOW + GUEST_PAGE_SIZE - 8;
	else if (strcmp(scene, "touched"))
		ktap_bail("no scene is called %s", scene);
}

static void run_guest(const char *scene)
{
	struct vcpu *vcpu = &vm_create(1)->vcpus[0];

	guest.buffer_unmapped = !strcmp(scene, "unmapped");
	guest_pebs_start(vcpu, &guest);
	if (!guest.buffer_unmapped) {
		move_buffer_to_window(vcpu);
		spoil_window(vcpu, scene);
	}
	guest_pebs_run(vcpu, RECORDS);
}

static void run_host(bool borrow_ds_area)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_LOADS);

	attr.sample_period = GUEST_PEBS_PERIOD;
	attr.precise_ip = 2;
	attr.exclude_kernel = 1;
	event_open(&attr, THIS_TASK, ANY_CPU);
	if (borrow_ds_area) {
		uint64_t other = machine_get("pebs.ds_area", 1);

		if (system("modprobe msr allow_writes=on") ||
		    pwrite(open("/dev/cpu/0/msr", O_WRONLY), &other, 8, MSR_DS_AREA) != 8)
			ktap_bail("cannot write DS_AREA");
	}
	loop_run(RECORDS * GUEST_PEBS_PERIOD + GUEST_PEBS_PERIOD / 2);
}

int main(int argc, char **argv)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine");
	if (argc != 2)
		ktap_bail("usage: fragile_scene SCENE");
	pebs_trial_setup();
	machine_set("pebs.fragile", MACHINE_ALL_CPUS, 1);

	if (!strcmp(argv[1], "borrowed")) {
		run_host(true);
	} else {
		run_guest(argv[1]);
		/* Its own DS area must be back, and be known for its own. */
		run_host(false);
	}
	return machine_get("pebs.guest_records", TRIAL_CPU) != RECORDS ||
	       machine_get("pebs.records", TRIAL_CPU) < 2 * RECORDS;
}
