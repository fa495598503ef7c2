// SPDX-License-Identifier: GPL-2.0
/* What KVM does to EPT of its own accord, with no mmu notifier to tell of it. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "hazard.h"
#include "sysfs.h"
#include "witness.h"

#define NX_HUGE_PAGES	"/sys/module/kvm/parameters/nx_huge_pages"
#define NX_RATIO	NX_HUGE_PAGES "_recovery_ratio"
#define NX_PERIOD	NX_HUGE_PAGES "_recovery_period_ms"

enum { MAIN_SLOT, EXTRA_SLOT };

#define EXTRA_ADDRESS	VM_MEMORY_SIZE
#define MOVED_ADDRESS	(2 * VM_MEMORY_SIZE)
/* In the extra memslot, clear of a buffer at its start. */
#define CALLEE_OFFSET	(VM_MEMORY_SIZE / 2)
#define SLOT_PAGES	(VM_MEMORY_SIZE / GUEST_PAGE_SIZE)
#define DIRTYING_US	10000

static struct {
	const char *path;
	char value[16];
} nx_settings[] = { { NX_RATIO }, { NX_PERIOD }, { NX_HUGE_PAGES } };

#define NR_NX_SETTINGS	(sizeof(nx_settings) / sizeof(*nx_settings))

/* Without memory, this deletes the slot. */
static int set_slot(struct scene *scene, int slot, uint64_t address, char *memory, int flags)
{
	struct kvm_userspace_memory_region region = {
		.slot = slot,
		.flags = flags,
		.guest_phys_addr = address,
		.memory_size = memory ? VM_MEMORY_SIZE : 0,
		.userspace_addr = (uintptr_t)memory,
	};

	return ioctl(scene->vm->fd, KVM_SET_USER_MEMORY_REGION, &region);
}

static uint64_t vm_stat(const struct scene *scene, const char *name)
{
	return witness_kvm_stat(scene->vm->fd, name);
}

static void set_logging(struct scene *scene, int flags)
{
	scene_must(set_slot(scene, MAIN_SLOT, 0, scene->vm->memory, flags));
}

static int harvest(struct scene *scene, uint8_t bitmap[SLOT_PAGES / 8])
{
	struct kvm_dirty_log log = { .slot = MAIN_SLOT, .dirty_bitmap = bitmap };

	return ioctl(scene->vm->fd, KVM_GET_DIRTY_LOG, &log);
}

static bool is_dirty(const uint8_t *bitmap, uint64_t address)
{
	uint64_t page = address / GUEST_PAGE_SIZE;

	return bitmap[page / 8] >> page % 8 & 1;
}

/* The guest's own stores dirty the DS area, and only a record could the buffer. */
static bool harvest_shows_no_record(struct scene *scene)
{
	const struct vcpu *vcpu = &scene->vm->vcpus[0];
	uint8_t bitmap[SLOT_PAGES / 8];

	scene_must(harvest(scene, bitmap));
	usleep(DIRTYING_US);
	return scene_await(!harvest(scene, bitmap) && is_dirty(bitmap, vcpu->mailbox_address)) &&
	       scene_expect(!is_dirty(bitmap, vcpu->buffer));
}

static bool log_dirty_pages(struct scene *scene)
{
	uint8_t bitmap[SLOT_PAGES / 8];
	bool ok;

	set_logging(scene, KVM_MEM_LOG_DIRTY_PAGES);
	ok = scene_halts(scene, "logged");
	ok &= harvest_shows_no_record(scene);
	ok &= scene_halts(scene, "logged");
	set_logging(scene, 0);
	return scene_expect(harvest(scene, bitmap) && errno == ENOENT) && ok;
}

static void make_huge(struct scene *scene)
{
	scene_collapse(scene->vm->memory);
}

/* KVM splits the page to log it, and afterwards zaps the pieces. */
static bool log_huge_page(struct scene *scene)
{
	return scene_expect(vm_stat(scene, "pages_2m") == 1) && log_dirty_pages(scene) &&
	       scene_await(vm_stat(scene, "pages_2m") == 1);
}

static void map_extra(struct scene *scene)
{
	scene->extra = vm_map_memory(VM_MEMORY_SIZE);
	scene_must(mlock(scene->extra, VM_MEMORY_SIZE));
	vm_map_large_page(scene->vm, EXTRA_ADDRESS);
	vm_map_large_page(scene->vm, MOVED_ADDRESS);
}

static void plug_extra(struct scene *scene)
{
	scene_must(set_slot(scene, EXTRA_SLOT, EXTRA_ADDRESS, scene->extra, 0));
	scene->ram += VM_MEMORY_SIZE;
}

static void add_extra(struct scene *scene)
{
	map_extra(scene);
	plug_extra(scene);
}

/* Nothing else writes to that memory. */
static bool records_reach_extra(struct scene *scene, uint64_t address)
{
	static const char blank[GUEST_PAGE_SIZE];

	scene_aim(scene, address);
	return scene_await(memcmp(scene->extra, blank, sizeof(blank)));
}

/* This unmaps nothing, but the guest may use the new memory at once. */
static bool add_slot(struct scene *scene)
{
	plug_extra(scene);
	return records_reach_extra(scene, EXTRA_ADDRESS);
}

/* To move or delete any slot, KVM drops the mappings of all. */
static bool move_slot(struct scene *scene)
{
	scene_must(set_slot(scene, EXTRA_SLOT, MOVED_ADDRESS, scene->extra, 0));
	return scene_flows(scene) && records_reach_extra(scene, MOVED_ADDRESS);
}

static bool delete_slot(struct scene *scene)
{
	bool ok = scene_expect(vm_stat(scene, "pages_4k") >= 2 * SLOT_PAGES);

	scene_must(set_slot(scene, EXTRA_SLOT, EXTRA_ADDRESS, NULL, 0));
	scene->ram -= VM_MEMORY_SIZE;
	return ok && scene_await(vm_stat(scene, "pages_4k") < 2 * SLOT_PAGES);
}

/* With no recovery, until a test asks for it. */
static void set_nx(const char *mode)
{
	for (size_t i = 0; i < NR_NX_SETTINGS; i++)
		scene_must(sysfs_read(nx_settings[i].value, sizeof(nx_settings[i].value), "%s",
				      nx_settings[i].path));
	scene_set(NX_RATIO, "0");
	scene_set(NX_HUGE_PAGES, mode);
}

static void restore_nx(void)
{
	for (size_t i = 0; i < NR_NX_SETTINGS; i++)
		scene_set(nx_settings[i].path, nx_settings[i].value);
}

/* Of the guest's one huge page. */
static bool is_split(const struct scene *scene)
{
	return vm_stat(scene, "nx_lpage_splits") == 1 && !vm_stat(scene, "pages_2m");
}

static bool is_whole(const struct scene *scene)
{
	return !vm_stat(scene, "nx_lpage_splits") && vm_stat(scene, "pages_2m") == 1;
}

static void add_huge_extra(struct scene *scene, const char *nx_mode)
{
	set_nx(nx_mode);
	map_extra(scene);
	scene_collapse(scene->extra);
	scene->extra[CALLEE_OFFSET] = *guest_return;
	plug_extra(scene);
}

/* The buffer stays in small pages, which no fault of the guest's own maps again. */
static void execute_without_nx(struct scene *scene)
{
	add_huge_extra(scene, "off");
	scene_visit(scene, EXTRA_ADDRESS + CALLEE_OFFSET);
}

static void execute_with_nx(struct scene *scene)
{
	add_huge_extra(scene, "force");
	scene_visit(scene, EXTRA_ADDRESS + CALLEE_OFFSET);
}

static bool turn_nx_on(struct scene *scene)
{
	bool ok = scene_expect(is_whole(scene));

	scene_set(NX_HUGE_PAGES, "force");
	return ok && scene_await(is_split(scene));
}

static bool turn_nx_off(struct scene *scene)
{
	bool ok = scene_expect(is_split(scene));

	scene_set(NX_HUGE_PAGES, "off");
	return ok && scene_await(is_whole(scene));
}

/* Records go to a huge page in which the guest has yet to execute anything. */
static void aim_at_nx_page(struct scene *scene)
{
	add_huge_extra(scene, "force");
	scene_aim(scene, EXTRA_ADDRESS);
}

/* It is the vCPU's own fault that replaces the huge page. */
static bool execute_in_nx_page(struct scene *scene)
{
	bool ok = scene_expect(is_whole(scene));

	scene_visit(scene, EXTRA_ADDRESS + CALLEE_OFFSET);
	return ok && scene_await(is_split(scene));
}

/* The guest executes there once, so that the page stays whole after recovery. */
static void aim_at_split_page(struct scene *scene)
{
	struct vcpu *vcpu = &scene->vm->vcpus[0];

	aim_at_nx_page(scene);
	scene_visit(scene, EXTRA_ADDRESS + CALLEE_OFFSET);
	vcpu->mailbox->keep_going = 0;
	vcpu_call(vcpu, guest_stream, VCPU_BUFFER_SIZE, 0);
	vcpu->mailbox->keep_going = UINT64_MAX;
	scene_visit(scene, guest_address(guest_return));
}

static bool recover_nx_page(struct scene *scene)
{
	bool ok = scene_expect(is_split(scene));

	scene_set(NX_PERIOD, "10");
	scene_set(NX_RATIO, "1");
	return ok && scene_await(is_whole(scene));
}

const struct hazard kvm_hazards[] = {
	{ "dirty_log", .change = log_dirty_pages },
	{ "dirty_log_huge", make_huge, log_huge_page },
	{ "memslot_add", map_extra, add_slot },
	{ "memslot_move", add_extra, move_slot },
	{ "memslot_delete", add_extra, delete_slot },
	{ "nx_on", execute_without_nx, turn_nx_on, restore_nx },
	{ "nx_off", execute_with_nx, turn_nx_off, restore_nx },
	{ "nx_split", aim_at_nx_page, execute_in_nx_page, restore_nx },
	{ "nx_recovery", aim_at_split_page, recover_nx_page, restore_nx },
	{}
};
