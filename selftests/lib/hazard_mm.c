// SPDX-License-Identifier: GPL-2.0
/* What the host's memory management can do to a guest's pages. */
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/mman.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "event.h"
#include "hazard.h"
#include "module.h"
#include "sysfs.h"
#include "witness.h"

#define KSM		"/sys/kernel/mm/ksm"
#define COMPACT_MEMORY	"/proc/sys/vm/compact_memory"
#define CPU_LIST_SHARE	"/proc/sys/vm/percpu_pagelist_high_fraction"
#define CGROUP_ROOT	"/sys/fs/cgroup"
#define CGROUP		CGROUP_ROOT "/pmuext_ageing"
#define SWAP_DEVICE	"/dev/ram0"
#define BUFFER_PAGES	(VCPU_BUFFER_SIZE / GUEST_PAGE_SIZE)
#define IDLE_SIZE	(VCPU_BUFFER_SIZE - GUEST_PAGE_SIZE)
#define POOL_SIZE	(4 * VM_MEMORY_SIZE)
#define GAP_SIZE	(15 * GUEST_PAGE_SIZE)

struct frames {
	uint64_t of[BUFFER_PAGES];
};

static int pinning_ring;
static char *pool;

static struct frames buffer_frames(const struct scene *scene)
{
	struct frames frames;

	for (int i = 0; i < BUFFER_PAGES; i++)
		frames.of[i] = witness_frame(scene->buffer + i * GUEST_PAGE_SIZE);
	return frames;
}

static int pages_moved(const struct scene *scene, const struct frames *before)
{
	struct frames now = buffer_frames(scene);
	int moved = 0;

	for (int i = 0; i < BUFFER_PAGES; i++)
		moved += now.of[i] && before->of[i] && now.of[i] != before->of[i];
	return moved;
}

static uint64_t locked_kb(void)
{
	return witness_field("/proc/self/status", "VmLck");
}

static uint64_t huge_kb(void)
{
	return witness_field("/proc/self/smaps_rollup", "AnonHugePages");
}

/*
 * Splitting a VMA has KVM drop the whole 2 MiB around the cut.  Done beforehand,
 * that cannot pass for the change under test.
 */
static void set_buffer_apart(struct scene *scene)
{
	scene_must(madvise(scene->buffer, VCPU_BUFFER_SIZE, MADV_DONTDUMP));
}

/* Reclaim does not look at anonymous memory unless there is swap. */
static void add_swap(void)
{
	if (module_is_loaded("brd"))
		ktap_bail(SWAP_DEVICE " may be in use");
	module_require("brd");
	scene_must(system("mkswap " SWAP_DEVICE " >/dev/null"));
	scene_must(swapon(SWAP_DEVICE, 0));
}

static void remove_swap(void)
{
	scene_must(swapoff(SWAP_DEVICE));
	module_remove("brd");
}

static bool unlock(struct scene *scene)
{
	bool ok = scene_expect(locked_kb() == VM_MEMORY_SIZE / 1024);

	scene_must(munlock(scene->vm->memory, VM_MEMORY_SIZE));
	return scene_expect(!locked_kb()) && ok;
}

static bool halt_and_lock(struct scene *scene)
{
	bool ok = scene_halts(scene, "unlocked");

	scene_must(mlock(scene->vm->memory, VM_MEMORY_SIZE));
	return ok;
}

static bool unlock_for_a_while(struct scene *scene)
{
	bool ok = unlock(scene);

	return halt_and_lock(scene) && ok;
}

static void allow_page_out(struct scene *scene)
{
	add_swap();
	set_buffer_apart(scene);
}

/* In 6.1, the first attempt only ages a page that has been used. */
static bool unlock_and_swap(char *memory, size_t size)
{
	uint64_t swapped = witness_vmstat("pswpout");

	scene_must(munlock(memory, size));
	return scene_await(!madvise(memory, size, MADV_PAGEOUT) &&
			   witness_vmstat("pswpout") > swapped);
}

/* The buffer goes first, before the module has had time to find it unlocked. */
static bool page_out(struct scene *scene)
{
	bool ok = unlock_and_swap(scene->buffer, VCPU_BUFFER_SIZE);

	scene_must(munlock(scene->vm->memory, VM_MEMORY_SIZE));
	ok &= unlock_and_swap(scene->vm->memory, scene->buffer - scene->vm->memory);
	ok &= scene_expect(!locked_kb());
	return halt_and_lock(scene) && ok;
}

/* Only the buffer, because the guest cannot do without what the others hold. */
static bool discard(struct scene *scene)
{
	char *beyond_records = scene->buffer + VCPU_BUFFER_SIZE - 1;

	*beyond_records = 1;
	scene_must(madvise(scene->buffer, VCPU_BUFFER_SIZE, MADV_DONTNEED_LOCKED));
	return scene_expect(!*beyond_records);
}

/* On a machine of one node, this is the only way to have given pages migrated. */
static bool migrate(struct scene *scene)
{
	const struct vcpu *vcpu = &scene->vm->vcpus[0];
	uint64_t migrated = witness_vmstat("pgmigrate_success");
	uint64_t ds_frame = witness_frame(vcpu->mailbox);
	struct frames before = buffer_frames(scene);

	/* Page tables, code, the DS area and the start of the buffer. */
	for (uint64_t page = 0; page < vcpu->buffer + 2 * GUEST_PAGE_SIZE; page += GUEST_PAGE_SIZE)
		if (!scene_await(!madvise(scene->vm->memory + page, GUEST_PAGE_SIZE,
					  MADV_SOFT_OFFLINE)))
			return false;
	return scene_expect(witness_vmstat("pgmigrate_success") > migrated) &&
	       scene_expect(witness_frame(vcpu->mailbox) != ds_frame) &&
	       scene_expect(pages_moved(scene, &before) == 2);
}

static void fill_pool(void)
{
	scene_must(madvise(pool, POOL_SIZE, MADV_POPULATE_WRITE));
}

/* Compaction moves pages only into blocks that are partly in use. */
static void make_gaps(void)
{
	for (char *page = pool; page < pool + POOL_SIZE; page += GAP_SIZE + GUEST_PAGE_SIZE)
		scene_must(madvise(page, GAP_SIZE, MADV_DONTNEED));
}

static char *lowest_in_pool(void)
{
	uint64_t lowest_frame = UINT64_MAX;
	char *lowest = NULL;

	for (char *page = pool; page < pool + POOL_SIZE; page += GUEST_PAGE_SIZE) {
		uint64_t frame = witness_frame(page);

		if (frame && frame < lowest_frame) {
			lowest_frame = frame;
			lowest = page;
		}
	}
	return lowest;
}

/*
 * It starts with the lowest pages, and stops when the gaps are full.  So this
 * has it vacate the lowest frames, takes them, and puts one in the buffer.
 */
static void lie_in_compactions_way(struct scene *scene)
{
	char *page;

	/* A page that waits in a CPU's own free list is no gap, so keep those short. */
	scene_set(CPU_LIST_SHARE, "1000000");
	pool = vm_map_memory(POOL_SIZE);
	fill_pool();
	make_gaps();
	scene_set(COMPACT_MEMORY, "1");
	fill_pool();

	page = mremap(lowest_in_pool(), GUEST_PAGE_SIZE, GUEST_PAGE_SIZE,
		      MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, scene->buffer);
	scene_must(page == MAP_FAILED);
	scene_must(mlock(page, GUEST_PAGE_SIZE));
}

static bool compact(struct scene *scene)
{
	uint64_t isolated = witness_vmstat("compact_isolated");
	uint64_t frame = witness_frame(scene->buffer);

	make_gaps();
	scene_set(COMPACT_MEMORY, "1");
	return scene_expect(witness_vmstat("compact_isolated") > isolated) &&
	       scene_expect(witness_frame(scene->buffer) > frame);
}

static void free_pool(void)
{
	munmap(pool, POOL_SIZE);
	scene_set(CPU_LIST_SHARE, "0");
}

/*
 * KSM passes over a page that keeps changing, so it gets the part of the buffer
 * that a slow guest has not reached.
 */
static void allow_merging(struct scene *scene)
{
	scene_must(madvise(scene->buffer + GUEST_PAGE_SIZE, IDLE_SIZE, MADV_MERGEABLE));
}

/* Any write to a merged page, the module's included, makes a copy of it. */
static bool merge(struct scene *scene)
{
	uint64_t copies = witness_vmstat("cow_ksm");
	bool ok;

	scene_confine(scene, true);
	ok = scene_flows(scene);
	memset(scene->buffer + GUEST_PAGE_SIZE, 1, IDLE_SIZE);
	scene_set(KSM "/run", "1");
	ok &= scene_await(witness_number(KSM "/pages_sharing") ||
			  witness_vmstat("cow_ksm") > copies);
	scene_confine(scene, false);
	scene_set(KSM "/run", "0");
	return ok && scene_flows(scene) && scene_expect(witness_vmstat("cow_ksm") > copies);
}

/* Until its next scan, KSM would go on counting the pages that it merged. */
static void reset_ksm(void)
{
	scene_set(KSM "/run", "2");
	scene_set(KSM "/run", "0");
}

static bool collapse(struct scene *scene)
{
	uint64_t before = huge_kb();

	scene_collapse(scene->vm->memory);
	return scene_expect(huge_kb() == before + VM_MEMORY_SIZE / 1024) &&
	       scene_await(witness_kvm_stat(scene->vm->fd, "pages_2m") == 1);
}

static void make_huge(struct scene *scene)
{
	scene_collapse(scene->vm->memory);
}

static bool split(struct scene *scene)
{
	bool ok = scene_expect(witness_kvm_stat(scene->vm->fd, "pages_2m") == 1);
	uint64_t splits = witness_vmstat("thp_split_page");
	char range[64];

	snprintf(range, sizeof(range), "%d,%p,%p", getpid(), scene->vm->memory,
		 scene->vm->memory + GUEST_PAGE_SIZE);
	scene_set("/sys/kernel/debug/split_huge_pages", range);
	return ok && scene_expect(witness_vmstat("thp_split_page") > splits) &&
	       scene_expect(!witness_kvm_stat(scene->vm->fd, "pages_2m"));
}

/* A page is charged to the cgroup of whoever first touches it. */
static void charge_to_cgroup(char *memory, size_t size)
{
	char *copy = malloc(size);

	scene_must(!copy);
	memcpy(copy, memory, size);
	scene_must(madvise(memory, size, MADV_DONTNEED));
	scene_set(CGROUP_ROOT "/cgroup.subtree_control", "+memory");
	scene_must(mkdir(CGROUP, 0755));
	scene_set(CGROUP "/cgroup.procs", "0");
	memcpy(memory, copy, size);
	scene_set(CGROUP_ROOT "/cgroup.procs", "0");
	free(copy);
}

/* Reclaim ages pinned pages, unlike locked ones, and then cannot unmap them. */
static void pin_for_reclaim(struct scene *scene)
{
	struct iovec memory = { scene->vm->memory, VM_MEMORY_SIZE };
	struct io_uring_params parameters = {};

	add_swap();
	scene_must(munlock(scene->vm->memory, VM_MEMORY_SIZE));
	charge_to_cgroup(scene->vm->memory, scene->buffer + VCPU_BUFFER_SIZE - scene->vm->memory);
	pinning_ring = syscall(SYS_io_uring_setup, 1, &parameters);
	scene_must(pinning_ring < 0);
	scene_must(syscall(SYS_io_uring_register, pinning_ring, IORING_REGISTER_BUFFERS,
			   &memory, 1));
}

static uint64_t pinned_kb(void)
{
	return witness_field("/proc/self/status", "VmPin");
}

static void unpin(void)
{
	/* Closing alone leaves it to a worker, and the next guest would count as pinned. */
	scene_must(syscall(SYS_io_uring_register, pinning_ring, IORING_UNREGISTER_BUFFERS,
			   NULL, 0));
	close(pinning_ring);
	scene_must(!scene_await(!pinned_kb()));
	scene_must(rmdir(CGROUP));
	remove_swap();
}

static int watch_range(const char *tracepoint, const char *start, size_t size)
{
	char filter[64];

	snprintf(filter, sizeof(filter), "start < %p && end > %p", start + size, start);
	return witness_tracepoint(tracepoint, filter);
}

static bool age(struct scene *scene)
{
	int aged = watch_range("kvm/kvm_age_hva", scene->buffer, VCPU_BUFFER_SIZE);
	int unmapped = watch_range("kvm/kvm_unmap_hva_range", scene->vm->memory, VM_MEMORY_SIZE);
	bool ok;
	int err;

	/* Reclaim for a cgroup looks only at the page tables of its members. */
	scene_set(CGROUP "/cgroup.procs", "0");
	err = sysfs_write("2M", CGROUP "/memory.reclaim");
	scene_set(CGROUP_ROOT "/cgroup.procs", "0");
	ok = scene_expect(err == -EAGAIN) && scene_expect(event_value(aged) >= BUFFER_PAGES) &&
	     scene_expect(!event_value(unmapped));
	close(unmapped);
	close(aged);
	return ok;
}

/* While the child lives, each page has to be copied to become writable again. */
static bool share_with_child(struct scene *scene)
{
	struct frames before = buffer_frames(scene);
	pid_t child = fork();
	bool ok;

	scene_must(child < 0);
	if (!child) {
		sleep(4 * SCENE_PATIENCE_S);
		_exit(0);
	}
	ok = scene_flows(scene) && scene_expect(pages_moved(scene, &before) == BUFFER_PAGES);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return ok;
}

/* Only the buffer, because a store of the guest's own would end KVM_RUN. */
static bool write_protect(struct scene *scene)
{
	int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	bool ok;

	scene_must(mprotect(scene->buffer, VCPU_BUFFER_SIZE, PROT_READ));
	ok = scene_expect(read(zero, scene->buffer, 1) < 0 && errno == EFAULT);
	ok &= scene_halts(scene, NULL);
	scene_must(mprotect(scene->buffer, VCPU_BUFFER_SIZE, PROT_READ | PROT_WRITE));
	close(zero);
	return ok;
}

const struct hazard mm_hazards[] = {
	{ "munlock", .change = unlock_for_a_while, .leaves_ept = true },
	{ "pageout", allow_page_out, page_out, remove_swap },
	{ "dontneed", .change = discard },
	{ "migration", .change = migrate },
	{ "compaction", lie_in_compactions_way, compact, free_pool },
	{ "ksm", allow_merging, merge, reset_ksm },
	{ "thp_collapse", .change = collapse },
	{ "thp_split", make_huge, split },
	{ "ageing", pin_for_reclaim, age, unpin },
	{ "fork", .change = share_with_child },
	{ "mprotect", set_buffer_apart, write_protect },
	{}
};
