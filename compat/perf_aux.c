// SPDX-License-Identifier: GPL-2.0
/* Access to struct perf_buffer, which is private and differs between kernels. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "compat/perf_aux.h"
#include "layout.h"

static u32 nr_pages_offset __read_mostly;
static u32 user_page_offset __read_mostly;
static u32 data_pages_offset __read_mostly;

int pmuext_aux_attach(struct pmuext_feature *feature)
{
	/* A page of data would then be several. x86 never selects it. */
	BUILD_BUG_ON(IS_ENABLED(CONFIG_PERF_USE_VMALLOC));

	return pmuext_find_member(feature, "perf_buffer", "nr_pages",
				  sizeof(int), &nr_pages_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "user_page",
				  sizeof(void *), &user_page_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "data_pages",
				  0, &data_pages_offset);
}

unsigned long pmuext_aux_tail(const struct perf_output_handle *handle)
{
	struct perf_event_mmap_page **page = (void *)handle->rb + user_page_offset;

	return READ_ONCE((*page)->aux_tail);
}

static void next_page(struct perf_output_handle *handle)
{
	const int *nr_pages = (void *)handle->rb + nr_pages_offset;
	void **pages = (void *)handle->rb + data_pages_offset;

	handle->page = (handle->page + 1) & (*nr_pages - 1);
	handle->addr = pages[handle->page];
	handle->size = PAGE_SIZE;
}

void pmuext_output_copy(struct perf_output_handle *handle, const void *data,
			unsigned long size)
{
	unsigned long done, part;

	for (done = 0; done < size; done += part) {
		part = min(size - done, handle->size);
		if (data)
			memcpy(handle->addr, data + done, part);
		else
			memset(handle->addr, 0, part);

		handle->addr += part;
		handle->size -= part;
		if (!handle->size)
			next_page(handle);
	}
}
