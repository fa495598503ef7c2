// SPDX-License-Identifier: GPL-2.0
/* The division of a buffer into regions, and the tables that list them. */
#include <linux/bitops.h>
#include <linux/io.h>

#include "topa.h"

/* The size field of an entry has 4 bits. */
#define MAX_REGION_ORDER	15

/*
 * STOP can only end a region, so up to one of them lies idle in a full buffer.
 * But the CPU has to fetch an entry for each, so they are no smaller than this.
 */
#define STREAM_REGIONS		16

/* The largest order, up to @order, of regions that are contiguous and aligned. */
static unsigned int contiguous_order(void **pages, unsigned long nr_pages,
				     unsigned int order)
{
	u64 starts = nr_pages | BIT_ULL(order), expected = 0;
	unsigned long i;

	for (i = 0; i < nr_pages; i++) {
		u64 frame = virt_to_phys(pages[i]) >> PT_PAGE_SHIFT;

		if (frame != expected)
			starts |= frame | i;
		expected = frame + 1;
	}
	return __ffs64(starts);
}

static unsigned int wanted_order(const struct pt_topa_request *request)
{
	unsigned long pages = request->nr_pages;
	unsigned long between_wakeups = request->watermark >> PT_PAGE_SHIFT;
	unsigned int order = 0;

	if (!request->snapshot) {
		/* Through a window, the end of every region risks a loss. */
		pages /= request->single_entry ? 2 : STREAM_REGIONS;
		if (request->watermark && pages > between_wakeups)
			pages = between_wakeups;
	}

	while (order < MAX_REGION_ORDER && 2UL << order <= pages)
		order++;
	return order;
}

bool pt_topa_plan(struct pt_topa *topa, const struct pt_topa_request *request)
{
	unsigned int order = contiguous_order(request->pages, request->nr_pages,
					      wanted_order(request));
	unsigned long nr_regions = request->nr_pages >> order;

	*topa = (struct pt_topa){
		.size = request->nr_pages << PT_PAGE_SHIFT,
		.shift = order + PT_PAGE_SHIFT,
		.nr_tables = (nr_regions - 1) / PT_TABLE_REGIONS + 1,
	};

	/* A snapshot has no PMI that could move a window. */
	return !request->single_entry || !request->snapshot || nr_regions == 1;
}

static void fill_table(const struct pt_topa *topa, unsigned int index,
		       void **pages)
{
	struct pt_table *next = topa->tables[(index + 1) % topa->nr_tables];
	struct pt_table *table = topa->tables[index];
	unsigned long nr_regions = topa->size >> topa->shift;
	unsigned int order = topa->shift - PT_PAGE_SHIFT, i;

	table->address = virt_to_phys(table);
	table->first_region = (unsigned long)index * PT_TABLE_REGIONS;
	for (i = 0; i < PT_TABLE_REGIONS && i < nr_regions; i++) {
		void *region = pages[(table->first_region + i) << order];

		table->entries[i] = virt_to_phys(region) |
				    order << PT_TOPA_SIZE_SHIFT;
	}
	table->entries[i] = virt_to_phys(next) | PT_TOPA_END;
}

void pt_topa_build(struct pt_topa *topa, void **pages)
{
	unsigned int i;

	for (i = 0; i < topa->nr_tables; i++)
		fill_table(topa, i, pages);

	/* Any entry will do to clear markers from. */
	topa->stop = topa->tables[0]->entries;
	topa->interrupt = topa->stop;

	if (topa->window) {
		topa->window->address = virt_to_phys(topa->window);
		topa->window->entries[1] = topa->window->address | PT_TOPA_END;
	}
}
