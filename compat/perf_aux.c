// SPDX-License-Identifier: GPL-2.0
/* Access to struct perf_buffer, which is private and differs between kernels. */
#include <linux/minmax.h>
#include <linux/poll.h>
#include <linux/string.h>

#include "compat/perf_aux.h"
#include "layout.h"

static u32 nr_pages_offset __read_mostly;
static u32 user_page_offset __read_mostly;
static u32 data_pages_offset __read_mostly;
static u32 poll_offset __read_mostly;
static u32 aux_head_offset __read_mostly;
static u32 aux_nr_pages_offset __read_mostly;

int pmuext_aux_attach(struct pmuext_feature *feature)
{
	/* A page of data would then be several. x86 never selects it. */
	BUILD_BUG_ON(IS_ENABLED(CONFIG_PERF_USE_VMALLOC));

	return pmuext_find_member(feature, "perf_buffer", "nr_pages",
				  sizeof(int), &nr_pages_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "user_page",
				  sizeof(void *), &user_page_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "data_pages",
				  0, &data_pages_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "poll",
				  sizeof(atomic_t), &poll_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "aux_head",
				  sizeof(long), &aux_head_offset) ?:
	       pmuext_find_member(feature, "perf_buffer", "aux_nr_pages",
				  sizeof(int), &aux_nr_pages_offset);
}

static unsigned long tail_of(const void *rb)
{
	struct perf_event_mmap_page *const *page = rb + user_page_offset;

	return READ_ONCE((*page)->aux_tail);
}

unsigned long pmuext_aux_tail(const struct perf_output_handle *handle)
{
	return tail_of(handle->rb);
}

/* perf frees it through RCU, and IRQs are off. */
static void *buffer_of(const struct perf_event *event)
{
	const struct perf_event *owner = event->parent ?: event;

	return READ_ONCE(owner->rb);
}

unsigned long pmuext_aux_unread(const struct perf_event *event, unsigned long *size)
{
	const void *rb = buffer_of(event);

	*size = rb ? READ_ONCE(*(const int *)(rb + aux_nr_pages_offset)) * PAGE_SIZE : 0;
	if (!*size)
		return 0;
	return READ_ONCE(*(const long *)(rb + aux_head_offset)) - tail_of(rb);
}

void pmuext_aux_wake_reader(struct perf_event *event)
{
	void *rb = buffer_of(event);

	if (!rb)
		return;

	atomic_set(rb + poll_offset, (__force int)(EPOLLIN | EPOLLRDNORM));
	event->pending_wakeup = 1;
	irq_work_queue(&event->pending_irq);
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
