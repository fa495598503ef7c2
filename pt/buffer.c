// SPDX-License-Identifier: GPL-2.0
/* An AUX buffer: its life cycle, and its bytes. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "compat/perf_aux.h"
#include "buffer.h"
#include "event.h"
#include "lossless.h"

static_assert(PT_PAGE_SHIFT == PAGE_SHIFT);
static_assert(sizeof(struct pt_table) <= PAGE_SIZE);

static struct pt_table *alloc_table(int node)
{
	struct page *page = alloc_pages_node(node, GFP_KERNEL_ACCOUNT | __GFP_ZERO, 0);

	return page ? page_address(page) : NULL;
}

static int alloc_tables(struct pt_topa *topa, bool window, int node)
{
	unsigned int i;

	topa->tables = kvzalloc_node(topa->nr_tables * sizeof(*topa->tables),
				     GFP_KERNEL_ACCOUNT | __GFP_NOWARN, node);
	if (!topa->tables)
		return -ENOMEM;

	for (i = 0; i < topa->nr_tables; i++) {
		topa->tables[i] = alloc_table(node);
		if (!topa->tables[i])
			return -ENOMEM;
	}

	if (window)
		topa->window = alloc_table(node);
	return window && !topa->window ? -ENOMEM : 0;
}

/* Also after alloc_tables() has failed. */
static void free_tables(struct pt_topa *topa)
{
	unsigned int i;

	free_page((unsigned long)topa->window);
	for (i = 0; topa->tables && i < topa->nr_tables; i++)
		free_page((unsigned long)topa->tables[i]);
	kvfree(topa->tables);
}

void *pt_buffer_create(struct perf_event *event, void **pages, int nr_pages,
		       bool snapshot)
{
	int node = event->cpu < 0 ? NUMA_NO_NODE : cpu_to_node(event->cpu);
	const struct pt_topa_request request = {
		.pages = pages,
		.nr_pages = nr_pages,
		.watermark = event->attr.aux_watermark,
		.snapshot = snapshot,
		.single_entry = event->pmu->capabilities & PERF_PMU_CAP_AUX_NO_SG,
	};
	struct pt_buffer *buffer;

	if (to_pt_event(event)->terms.lossless &&
	    !pt_lossless_accepts((unsigned long)nr_pages << PAGE_SHIFT, snapshot))
		return NULL;

	buffer = kzalloc_node(sizeof(*buffer), GFP_KERNEL_ACCOUNT, node);
	if (!buffer)
		return NULL;

	if (!pt_topa_plan(&buffer->topa, &request) ||
	    alloc_tables(&buffer->topa, pt_topa_needs_window(&request), node)) {
		free_tables(&buffer->topa);
		kfree(buffer);
		return NULL;
	}
	pt_topa_build(&buffer->topa, pages);

	buffer->magic = PT_BUFFER_MAGIC;
	buffer->snapshot = snapshot;
	buffer->needs_psb = true;
	buffer->pages = pages;
	buffer->claim = pt_claim_get(to_pt_event(event)->claim);
	return buffer;
}

void pt_buffer_destroy(void *data)
{
	struct pt_buffer *buffer = data;

	pt_claim_put(buffer->claim);
	free_tables(&buffer->topa);
	kfree(buffer);
}

static void *byte_at(const struct pt_buffer *buffer, unsigned long position)
{
	unsigned long offset = position & (buffer->topa.size - 1);

	return buffer->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

void pt_buffer_pad(struct pt_buffer *buffer, unsigned long position,
		   unsigned long size)
{
	memset(byte_at(buffer, position), 0, size);
}

void pt_buffer_sample(const struct pt_buffer *buffer, unsigned long offset,
		      unsigned long size, struct perf_output_handle *sample)
{
	unsigned long position, part;

	for (position = offset - size; size; position += part, size -= part) {
		part = min(size, PAGE_SIZE - offset_in_page(position));
		pmuext_output_copy(sample, byte_at(buffer, position), part);
	}
}
