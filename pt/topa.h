/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A buffer as the hardware sees it: a ring of regions, listed in tables of
 * physical addresses (ToPA). This also compiles in user space.
 *
 * All regions of a buffer have one size, and all tables but the last are full,
 * so a position turns into registers and back with shifts and no search.
 * Positions run free, like aux_head; offsets lie within the buffer.
 */
#ifndef PMUEXT_PT_TOPA_H
#define PMUEXT_PT_TOPA_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/types.h>

#define PT_TOPA_END		BIT_ULL(0)
#define PT_TOPA_INT		BIT_ULL(2)
#define PT_TOPA_STOP		BIT_ULL(4)
#define PT_TOPA_SIZE_SHIFT	6

#define PT_PAGE_SHIFT		12
#define PT_TABLE_REGIONS	256

/* With a single entry, the PMI may come this long before the region is full. */
#define PT_WINDOW_MARGIN	512

/**
 * struct pt_table - the start of a page that holds a table
 * @entries: its regions, and an END entry that leads to the next table
 * @address: the physical address of @entries
 * @first_region: the number of @entries[0] in the buffer
 */
struct pt_table {
	u64 entries[PT_TABLE_REGIONS + 1];
	u64 address;
	unsigned long first_region;
};

/**
 * struct pt_topa - the layout of one buffer
 * @size: in bytes, a power of 2
 * @shift: log2 of the size of a region
 * @nr_tables: the length of @tables
 * @tables: the ring
 * @window: where a table may hold only a single entry, a stream is written
 *	through this one, which shows a region of the ring at a time
 * @stop: the entry that was last given STOP
 * @interrupt: the entry that was last given INT alone
 */
struct pt_topa {
	unsigned long size;
	unsigned int shift;
	unsigned int nr_tables;
	struct pt_table **tables;
	struct pt_table *window;
	u64 *stop;
	u64 *interrupt;
};

/**
 * struct pt_topa_request - what a buffer is made of, and for
 * @pages: its pages, in order
 * @nr_pages: a power of 2
 * @watermark: the bytes between wake-ups, or 0 for half the buffer
 * @snapshot: whether it is overwritten, and has no markers
 * @single_entry: whether the hardware takes only one region to a table
 */
struct pt_topa_request {
	void **pages;
	unsigned long nr_pages;
	unsigned long watermark;
	bool snapshot;
	bool single_entry;
};

/*
 * plan() sets the sizes, or returns false if the hardware cannot use these
 * pages. The caller then supplies @tables, and @window if one is needed, for
 * build() to fill in.
 */
bool pt_topa_plan(struct pt_topa *topa, const struct pt_topa_request *request);
void pt_topa_build(struct pt_topa *topa, void **pages);

static inline bool pt_topa_needs_window(const struct pt_topa_request *request)
{
	return request->single_entry && !request->snapshot;
}

static __always_inline unsigned long pt_topa_region(const struct pt_topa *topa,
						    unsigned long position)
{
	return (position & (topa->size - 1)) >> topa->shift;
}

static __always_inline u64 *pt_topa_entry(const struct pt_topa *topa,
					  unsigned long position)
{
	unsigned long region = pt_topa_region(topa, position);

	return &topa->tables[region / PT_TABLE_REGIONS]->entries[region % PT_TABLE_REGIONS];
}

/* Whether a stream cannot go on at @head, for perf or for pt_topa_mark(). */
static inline bool pt_topa_is_full(const struct pt_topa *topa,
				   unsigned long head, unsigned long tail)
{
	unsigned long region_end = (head | ((1UL << topa->shift) - 1)) + 1;

	return head - tail >= topa->size - 1 || region_end - tail > topa->size;
}

/**
 * pt_topa_mark() - bound a stream, while the hardware is off
 * @topa: the buffer
 * @head: where output will start
 * @space: the free bytes there, less one, as perf counts them
 * @wakeup: the position at which the reader is to be woken
 *
 * STOP goes on the last region that is wholly free. INT comes at @wakeup, or
 * half-way to STOP if that is sooner: the PMI can then move STOP on past what
 * has been read meanwhile, even if it is late.
 *
 * Return: the bytes that can be written before STOP, or 0 if not one can.
 */
static __always_inline unsigned long
pt_topa_mark(struct pt_topa *topa, unsigned long head, unsigned long space,
	     unsigned long wakeup)
{
	unsigned long region_size = 1UL << topa->shift;
	unsigned long room = ((head + space + 1) & -region_size) - head;
	unsigned long ahead;

	if (unlikely((long)room <= 0))
		return 0;

	if (unlikely(topa->window)) {
		topa->window->first_region = pt_topa_region(topa, head);
		topa->window->entries[0] = *pt_topa_entry(topa, head) |
					   PT_TOPA_INT | PT_TOPA_STOP;
		return region_size - (head & (region_size - 1));
	}

	/* How far it is to some byte of the region that is to interrupt. */
	ahead = room / 2 > region_size ? room / 2 - region_size : 0;
	if (ahead > wakeup - 1 - head)
		ahead = wakeup - 1 - head;

	*topa->stop &= ~(PT_TOPA_STOP | PT_TOPA_INT);
	*topa->interrupt &= ~PT_TOPA_INT;
	topa->stop = pt_topa_entry(topa, head + room - 1);
	topa->interrupt = pt_topa_entry(topa, head + ahead);
	*topa->stop |= PT_TOPA_STOP | PT_TOPA_INT;
	*topa->interrupt |= PT_TOPA_INT;
	return room;
}

/*
 * The table for RTIT_OUTPUT_BASE, and the value of RTIT_OUTPUT_MASK, that start
 * output at @head. A stream is marked first.
 */
static __always_inline struct pt_table *
pt_topa_seek(const struct pt_topa *topa, unsigned long head, u64 *mask)
{
	unsigned long region = pt_topa_region(topa, head);
	u64 within = head & ((1UL << topa->shift) - 1);
	struct pt_table *table = topa->window ?:
				 topa->tables[region / PT_TABLE_REGIONS];

	*mask = within << 32 | (region - table->first_region) << 7 | 0x7f;
	return table;
}

/* The reverse: the offset that the registers stand for. */
static __always_inline unsigned long
pt_topa_offset(const struct pt_topa *topa, const struct pt_table *table, u64 mask)
{
	unsigned long region = table->first_region + ((u32)mask >> 7);

	return ((region << topa->shift) + (mask >> 32)) & (topa->size - 1);
}

/* The bytes of a stream that were written, given the @room that was marked. */
static __always_inline unsigned long
pt_topa_written(const struct pt_topa *topa, unsigned long head,
		unsigned long room, unsigned long offset, bool stopped)
{
	unsigned long written = (offset - head) & (topa->size - 1);

	/* A whole buffer ends where it began. */
	if (unlikely(stopped) && !written && room == topa->size)
		return room;
	return written < room ? written : room;
}

#endif /* PMUEXT_PT_TOPA_H */
