// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder's ring on each CPU, and the copy that a fault freezes.
 *
 * A ring is one region, whose table leads back to itself, so it needs no PMI and
 * suits single-entry ToPA. Nothing runs at a context switch.
 */
#include <linux/gfp.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/percpu.h>

#include "claim.h"
#include "compat/cpu.h"
#include "flight_ring.h"
#include "probe.h"
#include "topa.h"

#define RING_ORDER	get_order(PT_RING_SIZE)
#define PSB		"\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
#define PSB_SIZE	(sizeof(PSB) - 1)

/**
 * struct pt_ring - the state of one CPU
 * @table: its ToPA
 * @region: what the hardware writes to
 * @copy: the same, oldest byte first, if @has_copy
 * @offset: where output goes on, while it is not @running
 * @blocks: a set of enum pt_block
 * @running: whether TraceEn is set
 * @has_copy: whether the last freeze found it running
 * @busy: the rest is being changed. A fault that interrupts that gets no trace.
 */
struct pt_ring {
	u64 *table;
	u8 *region;
	u8 *copy;
	unsigned int offset;
	unsigned int blocks;
	bool running;
	bool has_copy;
	bool busy;
};

static DEFINE_PER_CPU(struct pt_ring, rings) = {
	.blocks = PT_BLOCK_DETACHED,
};

/* NULL while the recorder is off. Read with IRQs off, so an IPI outwaits its readers. */
static const struct pt_claim *active_claim;

/* As in trace.c, a hypervisor other than KVM can make a write to RTIT_CTL fault. */
static void run(struct pt_ring *ring, u64 ctl)
{
	wrmsrq(MSR_IA32_RTIT_OUTPUT_BASE, virt_to_phys(ring->table));
	wrmsrq(MSR_IA32_RTIT_OUTPUT_MASK, (u64)ring->offset << 32 | 0x7f);

	/* A byte count of zero makes the hardware begin with a sync point. */
	wrmsrq(MSR_IA32_RTIT_STATUS, 0);
	WRITE_ONCE(ring->running, !wrmsrq_safe(MSR_IA32_RTIT_CTL, ctl | RTIT_CTL_TRACEEN));
}

static void rest(struct pt_ring *ring)
{
	u64 mask;

	wrmsrq_safe(MSR_IA32_RTIT_CTL, 0);
	WRITE_ONCE(ring->running, false);

	/* Packets are weakly ordered stores, which have to land before they are read. */
	mb();
	rdmsrq(MSR_IA32_RTIT_OUTPUT_MASK, mask);
	ring->offset = (mask >> 32) % PT_RING_SIZE;
}

static void set_busy(struct pt_ring *ring, bool busy)
{
	barrier();
	WRITE_ONCE(ring->busy, busy);
	barrier();
}

/* Start or stop, as the recorder and the blocks now require. */
static void settle(struct pt_ring *ring)
{
	/* Pairs with pt_rings_start(). */
	const struct pt_claim *claim = smp_load_acquire(&active_claim);
	bool wanted = claim && !ring->blocks &&
		      cpumask_test_cpu(smp_processor_id(), claim->cpus);

	if (wanted && !ring->running)
		run(ring, claim->ctl);
	else if (!wanted && ring->running)
		rest(ring);
}

static void change_blocks(unsigned int lifted, unsigned int added)
{
	struct pt_ring *ring = this_cpu_ptr(&rings);

	set_busy(ring, true);
	ring->blocks = (ring->blocks & ~lifted) | added;
	settle(ring);
	set_busy(ring, false);
}

void pt_ring_block(enum pt_block block)
{
	change_blocks(0, block);
}

void pt_ring_unblock(enum pt_block block)
{
	change_blocks(block, 0);
}

/* VMX is followed only while the hooks are armed. */
void pt_ring_attach(void)
{
	change_blocks(PT_BLOCK_DETACHED | PT_BLOCK_VMX,
		      pt_vmx_forbids_tracing() ? PT_BLOCK_VMX : 0);
}

void pt_ring_halt(void)
{
	struct pt_ring *ring = this_cpu_ptr(&rings);

	/* What we interrupted will not go on, and may just have set TraceEn. */
	if (ring->busy && READ_ONCE(active_claim) && !(ring->blocks & PT_BLOCK_DETACHED))
		wrmsrq_safe(MSR_IA32_RTIT_CTL, 0);
	pt_ring_block(PT_BLOCK_HALTED);
}

void pt_ring_freeze(void)
{
	struct pt_ring *ring = this_cpu_ptr(&rings);
	unsigned int older;

	ring->has_copy = false;
	if (ring->busy || !ring->running)
		return;

	set_busy(ring, true);
	rest(ring);
	older = PT_RING_SIZE - ring->offset;
	memcpy(ring->copy, ring->region + ring->offset, older);
	memcpy(ring->copy + older, ring->region, ring->offset);
	ring->has_copy = true;
	settle(ring);
	set_busy(ring, false);
}

struct pt_flight_trace pt_ring_frozen(unsigned int cpu, unsigned int limit)
{
	const struct pt_ring *ring = per_cpu_ptr(&rings, cpu);
	const u8 *end = ring->copy + PT_RING_SIZE;
	unsigned int size;

	for (size = limit; ring->has_copy && size >= PSB_SIZE; size--) {
		if (!memcmp(end - size, PSB, PSB_SIZE))
			return (struct pt_flight_trace){ cpu, size, end - size };
	}
	return (struct pt_flight_trace){ .cpu = cpu };
}

bool pt_ring_is_running(unsigned int cpu)
{
	return READ_ONCE(per_cpu(rings, cpu).running);
}

static void *alloc_zeroed(unsigned int cpu, unsigned int order)
{
	struct page *page = alloc_pages_node(cpu_to_node(cpu),
					     GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN, order);

	if (!page)
		return NULL;

	/* As in an AUX buffer, each page that the hardware writes has its own reference. */
	split_page(page, order);
	return page_address(page);
}

static void free_if_any(void *pages, size_t size)
{
	if (pages)
		free_pages_exact(pages, size);
}

static int alloc_ring(unsigned int cpu)
{
	struct pt_ring *ring = per_cpu_ptr(&rings, cpu);

	ring->table = alloc_zeroed(cpu, 0);
	ring->region = alloc_zeroed(cpu, RING_ORDER);
	ring->copy = alloc_zeroed(cpu, RING_ORDER);
	if (!ring->table || !ring->region || !ring->copy)
		return -ENOMEM;

	ring->table[0] = virt_to_phys(ring->region) | RING_ORDER << PT_TOPA_SIZE_SHIFT;
	ring->table[1] = virt_to_phys(ring->table) | PT_TOPA_END;
	return 0;
}

static void free_rings(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct pt_ring *ring = per_cpu_ptr(&rings, cpu);

		free_if_any(ring->copy, PT_RING_SIZE);
		free_if_any(ring->region, PT_RING_SIZE);
		free_if_any(ring->table, PAGE_SIZE);
		ring->copy = NULL;
		ring->region = NULL;
		ring->table = NULL;
		ring->has_copy = false;
	}
}

static void settle_here(void *unused)
{
	change_blocks(0, 0);
}

/* A CPU that comes later then has nothing to allocate, and cannot fail to. */
int pt_rings_start(const struct pt_claim *claim)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (alloc_ring(cpu)) {
			free_rings();
			return -ENOMEM;
		}
	}

	smp_store_release(&active_claim, claim);	/* pairs with settle() */
	on_each_cpu(settle_here, NULL, true);
	return 0;
}

void pt_rings_stop(void)
{
	WRITE_ONCE(active_claim, NULL);
	on_each_cpu(settle_here, NULL, true);
	free_rings();
}
