// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing on this CPU.
 *
 * A switch out and in costs four MSR accesses: RTIT_CTL off, the position, the
 * status, and RTIT_CTL on. Other registers are written only when they differ
 * from what they are known to hold.
 */
#include <linux/io.h>
#include <linux/percpu.h>
#include <asm/msr.h>

#include "compat/perf_aux.h"
#include "buffer.h"
#include "event.h"
#include "probe.h"
#include "trace.h"

#define STATUS_HALTS	(RTIT_STATUS_STOPPED | RTIT_STATUS_ERROR)

/* Not a value of any register that we cache. */
#define UNKNOWN		BIT_ULL(63)

/* Events that pause and resume could fire in each round, without end. */
#define MAX_CATCH_UPS	4

/**
 * struct pt_tracer - the state of one CPU
 * @handle: the AUX transaction
 * @event: from add() to del()
 * @buffer: while the transaction is open
 * @room: the bytes of a stream that it may write
 * @ctl: RTIT_CTL for it, without TraceEn
 * @table: what RTIT_OUTPUT_BASE points at, while the transaction is open
 * @base: the value of RTIT_OUTPUT_BASE
 * @mask: the value of RTIT_OUTPUT_MASK
 * @ranges: the values of the address registers
 * @nr_ranges: how many of those this CPU has
 * @blocks: a set of enum pt_block
 * @tracing: whether TraceEn is set
 * @busy: the rest is being changed. A PMI, a pause, a resume or a sample can
 *	interrupt that, and then touches nothing but @missed.
 * @missed: whoever is busy has to restart the event afterwards
 */
struct pt_tracer {
	struct perf_output_handle handle;
	struct perf_event *event;
	struct pt_buffer *buffer;
	unsigned long room;
	u64 ctl;
	const struct pt_table *table;
	u64 base;
	u64 mask;
	struct pt_range ranges[PT_MAX_RANGES];
	unsigned int nr_ranges;
	unsigned int blocks;
	bool tracing;
	bool busy;
	bool missed;
};

static DEFINE_PER_CPU(struct pt_tracer, tracers) = {
	.blocks = PT_BLOCK_DETACHED,
};

/*
 * The dry run has shown that the value is good. The write can still fault, if a
 * hypervisor other than KVM has done VMXON on a CPU that cannot trace under it.
 */
static __always_inline bool write_ctl(struct pt_tracer *tracer, u64 ctl)
{
	if (likely(!wrmsrl_safe(MSR_IA32_RTIT_CTL, ctl)))
		return true;

	tracer->buffer->needs_psb = true;
	perf_aux_output_flag(&tracer->handle, PERF_AUX_FLAG_PARTIAL);
	return false;
}

static __always_inline void trace_on(struct pt_tracer *tracer)
{
	if (!pmuext_aux_paused(tracer->event))
		tracer->tracing = write_ctl(tracer, tracer->ctl | RTIT_CTL_TRACEEN);
}

static __always_inline void trace_off(struct pt_tracer *tracer)
{
	if (!tracer->tracing)
		return;

	write_ctl(tracer, tracer->ctl);
	tracer->tracing = false;

	/*
	 * Packets are weakly ordered stores. This puts them before the store
	 * to aux_head, and pairs with the reader's barrier after its load.
	 */
	wmb();
}

static __always_inline void write_if_changed(u32 msr, u64 *known, u64 value)
{
	if (*known != value) {
		*known = value;
		wrmsrl(msr, value);
	}
}

static __always_inline void write_position(struct pt_tracer *tracer,
					   const struct pt_topa *topa)
{
	u64 mask;

	tracer->table = pt_topa_seek(topa, tracer->handle.head, &mask);
	write_if_changed(MSR_IA32_RTIT_OUTPUT_BASE, &tracer->base,
			 tracer->table->address);
	write_if_changed(MSR_IA32_RTIT_OUTPUT_MASK, &tracer->mask, mask);
}

static __always_inline unsigned long read_offset(struct pt_tracer *tracer,
						 const struct pt_topa *topa)
{
	if (unlikely(topa->nr_tables > 1)) {
		rdmsrl(MSR_IA32_RTIT_OUTPUT_BASE, tracer->base);
		tracer->table = phys_to_virt(tracer->base);
	}
	rdmsrl(MSR_IA32_RTIT_OUTPUT_MASK, tracer->mask);
	return pt_topa_offset(topa, tracer->table, tracer->mask);
}

static void write_ranges(struct pt_tracer *tracer, const struct pt_event *settings)
{
	unsigned int i;

	for (i = 0; i < settings->nr_ranges; i++) {
		write_if_changed(PT_MSR_RANGE_FIRST(i), &tracer->ranges[i].first,
				 settings->ranges[i].first);
		write_if_changed(PT_MSR_RANGE_LAST(i), &tracer->ranges[i].last,
				 settings->ranges[i].last);
	}
}

/* A byte count of zero makes the hardware begin with a sync point. */
static void force_psb(struct perf_event *event, struct pt_buffer *buffer)
{
	wrmsrl(MSR_IA32_RTIT_STATUS, 0);
	buffer->needs_psb = false;

	/* Until this is set, perf logs ITRACE_START at each sched-in. */
	if (!(event->attach_state & PERF_ATTACH_ITRACE))
		event->attach_state |= PERF_ATTACH_ITRACE;
}

/* It is for the reader to make room, and to enable the event again. */
static void stop_for_reader(struct perf_event *event)
{
	event->hw.state = PERF_HES_STOPPED;
	pmuext_disable_inatomic(event);
}

static void end_truncated(struct pt_tracer *tracer, struct pt_buffer *buffer,
			  unsigned long size)
{
	buffer->needs_psb = true;
	perf_aux_output_flag(&tracer->handle, PERF_AUX_FLAG_TRUNCATED);
	perf_aux_output_end(&tracer->handle, size);
	stop_for_reader(tracer->event);
}

static void end_skipped(struct pt_tracer *tracer, struct pt_buffer *buffer)
{
	buffer->needs_psb = true;
	perf_aux_output_flag(&tracer->handle, PERF_AUX_FLAG_PARTIAL);
	perf_aux_output_end(&tracer->handle, 0);
}

static __always_inline bool can_trace(const struct pt_tracer *tracer,
				      const struct pt_event *settings)
{
	return !tracer->blocks && settings->nr_ranges <= tracer->nr_ranges &&
	       cpumask_test_cpu(smp_processor_id(), settings->claim->cpus);
}

/*
 * perf gave us no buffer, or not one of ours. If it is full, the transaction
 * that filled it has said so.
 */
static int explain_no_buffer(struct pt_tracer *tracer, void *foreign)
{
	if (foreign) {
		perf_aux_output_end(&tracer->handle, 0);
	} else if (!tracer->handle.size) {
		stop_for_reader(tracer->event);
		return 0;
	}
	tracer->event->hw.state = PERF_HES_STOPPED;
	return -EINVAL;
}

/* Open a transaction, and trace into it. Fails only if there is no buffer. */
static __always_inline int begin_output(struct pt_tracer *tracer,
					struct perf_event *event)
{
	struct perf_output_handle *handle = &tracer->handle;
	const struct pt_event *settings = to_pt_event(event);
	struct pt_buffer *buffer;

	/* perf leaves this alone unless it finds a buffer. */
	handle->size = 1;
	buffer = perf_aux_output_begin(handle, event);
	if (unlikely(!buffer || buffer->magic != PT_BUFFER_MAGIC))
		return explain_no_buffer(tracer, buffer);

	if (unlikely(!can_trace(tracer, settings))) {
		end_skipped(tracer, buffer);
		return 0;
	}

	if (!buffer->snapshot) {
		tracer->room = pt_topa_mark(&buffer->topa, handle->head,
					    handle->size, handle->wakeup);
		if (unlikely(!tracer->room)) {
			end_truncated(tracer, buffer, 0);
			return 0;
		}
	}

	write_position(tracer, &buffer->topa);
	if (settings->nr_ranges)
		write_ranges(tracer, settings);
	if (unlikely(buffer->needs_psb ||
		     !(event->attach_state & PERF_ATTACH_ITRACE)))
		force_psb(event, buffer);

	tracer->buffer = buffer;
	tracer->ctl = settings->ctl;
	trace_on(tracer);
	return 0;
}

/* A snapshot has no reader that would enable it again, so it carries on. */
static __always_inline void end_snapshot(struct pt_tracer *tracer,
					 struct pt_buffer *buffer,
					 unsigned long offset, u64 status)
{
	if (unlikely(status & RTIT_STATUS_ERROR)) {
		buffer->needs_psb = true;
		perf_aux_output_flag(&tracer->handle, PERF_AUX_FLAG_PARTIAL);
	}
	tracer->handle.head = offset;
	perf_aux_output_end(&tracer->handle, buffer->topa.size);
}

/* The hardware has halted, or has come close to STOP. */
static void end_stream_at_limit(struct pt_tracer *tracer,
				struct pt_buffer *buffer, unsigned long size,
				u64 status)
{
	struct perf_output_handle *handle = &tracer->handle;
	unsigned long left = tracer->room - size, unread;
	bool lost = status & RTIT_STATUS_ERROR;

	/* To stop in a stop range is what the user asked for. */
	if (status & RTIT_STATUS_STOPPED)
		lost |= !left || !to_pt_event(tracer->event)->has_stop_range;

	/* No second PMI would come for the rest of this region. */
	if (buffer->topa.window && left <= PT_WINDOW_MARGIN) {
		pt_buffer_pad(buffer, handle->head + size, left);
		size += left;
	}

	/* perf refuses to begin in a full buffer, and writes no record of that. */
	unread = handle->head + size - pmuext_aux_tail(handle);
	if (lost || unread >= buffer->topa.size - 1)
		end_truncated(tracer, buffer, size);
	else
		perf_aux_output_end(handle, size);
}

/* Stop tracing, and commit the transaction if there is one. */
static __always_inline void end_output(struct pt_tracer *tracer)
{
	struct pt_buffer *buffer = tracer->buffer;
	unsigned long offset, size;
	u64 status;

	if (unlikely(!buffer))
		return;

	trace_off(tracer);
	tracer->buffer = NULL;
	offset = read_offset(tracer, &buffer->topa);
	rdmsrl(MSR_IA32_RTIT_STATUS, status);
	if (unlikely(status & STATUS_HALTS))
		wrmsrl(MSR_IA32_RTIT_STATUS, status & ~STATUS_HALTS);

	if (buffer->snapshot) {
		end_snapshot(tracer, buffer, offset, status);
		return;
	}

	size = pt_topa_written(&buffer->topa, tracer->handle.head, tracer->room,
			       offset, status & RTIT_STATUS_STOPPED);
	if (unlikely(status & STATUS_HALTS ||
		     tracer->room - size <= PT_WINDOW_MARGIN))
		end_stream_at_limit(tracer, buffer, size, status);
	else
		perf_aux_output_end(&tracer->handle, size);
}

/* Out of line, for the paths that are not hot. */
static noinline void commit(struct pt_tracer *tracer)
{
	end_output(tracer);
}

static noinline void carry_on(struct pt_tracer *tracer)
{
	struct perf_event *event = tracer->event;

	if (event && !(event->hw.state & PERF_HES_STOPPED))
		begin_output(tracer, event);
}

static __always_inline void set_busy(struct pt_tracer *tracer, bool busy)
{
	barrier();
	WRITE_ONCE(tracer->busy, busy);
	barrier();
}

/* A restart serves a PMI, a pause and a resume alike. */
static noinline void catch_up(struct pt_tracer *tracer)
{
	int round;

	for (round = 0; round < MAX_CATCH_UPS && READ_ONCE(tracer->missed); round++) {
		set_busy(tracer, true);
		WRITE_ONCE(tracer->missed, false);
		barrier();
		commit(tracer);
		carry_on(tracer);
		set_busy(tracer, false);
	}
}

/* For callers that cannot have interrupted another. */
static __always_inline struct pt_tracer *enter(void)
{
	struct pt_tracer *tracer = this_cpu_ptr(&tracers);

	set_busy(tracer, true);
	return tracer;
}

/* For those that can: NULL leaves their work to the one they interrupted. */
static __always_inline struct pt_tracer *enter_or_defer(void)
{
	if (likely(!__this_cpu_read(tracers.busy)))
		return enter();

	__this_cpu_write(tracers.missed, true);
	return NULL;
}

static __always_inline void leave(struct pt_tracer *tracer)
{
	set_busy(tracer, false);
	if (unlikely(READ_ONCE(tracer->missed)))
		catch_up(tracer);
}

/* Without a buffer this fails, so that perf tries again until there is one. */
int pmuext_pt_add(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer;
	int err = 0;

	if (unlikely(__this_cpu_read(tracers.event)))
		return -EBUSY;

	tracer = enter();
	tracer->event = event;
	if (likely(flags & PERF_EF_START)) {
		event->hw.state = 0;
		perf_event_addr_filters_sync(event);
		err = begin_output(tracer, event);
		if (unlikely(err))
			tracer->event = NULL;
	} else {
		event->hw.state = PERF_HES_STOPPED;
	}
	leave(tracer);
	return err;
}

void pmuext_pt_del(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer = enter();

	end_output(tracer);
	event->hw.state = PERF_HES_STOPPED;
	tracer->event = NULL;
	leave(tracer);
}

/* If the hardware has halted, it stays so until the PMI or the next start. */
static void resume(struct pt_tracer *tracer)
{
	u64 status;

	if (!tracer->buffer || tracer->tracing)
		return;

	rdmsrl(MSR_IA32_RTIT_STATUS, status);
	if (!(status & STATUS_HALTS))
		trace_on(tracer);
}

/* To resume, this may be called from an NMI. */
void pmuext_pt_start(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer;

	if (__this_cpu_read(tracers.event) != event)
		return;
	if (!(flags & PERF_EF_RESUME))
		event->hw.state = 0;

	tracer = enter_or_defer();
	if (!tracer)
		return;

	if (flags & PERF_EF_RESUME) {
		resume(tracer);
	} else if (!tracer->buffer) {
		perf_event_addr_filters_sync(event);
		carry_on(tracer);
	}
	leave(tracer);
}

/* To pause, this may be called from an NMI. */
void pmuext_pt_stop(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer;

	if (__this_cpu_read(tracers.event) != event)
		return;
	if (!(flags & PERF_EF_PAUSE))
		event->hw.state = PERF_HES_STOPPED;

	tracer = enter_or_defer();
	if (!tracer)
		return;

	if (flags & PERF_EF_PAUSE)
		trace_off(tracer);
	else
		commit(tracer);
	leave(tracer);
}

/*
 * In an NMI, after the kernel has acknowledged the PMI. That may be the built-in
 * driver's, or a late one for an event that has gone, so it is only a hint: the
 * registers say what has happened.
 */
void pmuext_pt_interrupt(void)
{
	struct pt_tracer *tracer = enter_or_defer();

	if (!tracer)
		return;

	if (tracer->buffer && !tracer->buffer->snapshot) {
		end_output(tracer);
		if (likely(!(tracer->event->hw.state & PERF_HES_STOPPED)))
			begin_output(tracer, tracer->event);
	}
	leave(tracer);
}

static bool sample_snapshot(struct pt_tracer *tracer, struct perf_event *event,
			    struct perf_output_handle *sample, unsigned long size)
{
	struct pt_buffer *buffer = tracer->buffer;
	bool was_tracing = tracer->tracing;

	if (tracer->event != event || !buffer || !buffer->snapshot)
		return false;

	trace_off(tracer);
	pt_buffer_sample(buffer, read_offset(tracer, &buffer->topa), size, sample);
	if (was_tracing)
		trace_on(tracer);
	return true;
}

/*
 * In the context of the sampling event, often an NMI. The record has its size
 * already, so where there is no trace to give it is filled with PAD packets.
 */
long pmuext_pt_snapshot_aux(struct perf_event *event,
			    struct perf_output_handle *sample,
			    unsigned long size)
{
	bool done = false;

	if (!__this_cpu_read(tracers.busy)) {
		struct pt_tracer *tracer = enter();

		done = sample_snapshot(tracer, event, sample, size);
		leave(tracer);
	}
	if (!done)
		pmuext_output_copy(sample, NULL, size);
	return size;
}

/* Others have had the registers, or they have lost power. */
static void forget_registers(struct pt_tracer *tracer)
{
	unsigned int i;

	tracer->base = UNKNOWN;
	tracer->mask = UNKNOWN;
	for (i = 0; i < PT_MAX_RANGES; i++)
		tracer->ranges[i] = (struct pt_range){ UNKNOWN, UNKNOWN };
	wrmsrl(MSR_IA32_RTIT_STATUS, 0);
}

static void set_blocks(unsigned int blocks)
{
	struct pt_tracer *tracer;

	if (blocks == __this_cpu_read(tracers.blocks))
		return;

	tracer = enter();
	commit(tracer);
	tracer->blocks = blocks;
	if (!blocks)
		forget_registers(tracer);
	carry_on(tracer);
	leave(tracer);
}

void pt_trace_block(enum pt_block block)
{
	set_blocks(__this_cpu_read(tracers.blocks) | block);
}

void pt_trace_unblock(enum pt_block block)
{
	set_blocks(__this_cpu_read(tracers.blocks) & ~block);
}

void pt_trace_attach(unsigned int nr_ranges)
{
	unsigned int blocks = __this_cpu_read(tracers.blocks);

	/* VMX is followed only while the hooks are armed. */
	blocks &= ~(PT_BLOCK_DETACHED | PT_BLOCK_VMX);
	if (pt_vmx_forbids_tracing())
		blocks |= PT_BLOCK_VMX;

	__this_cpu_write(tracers.nr_ranges, nr_ranges);
	set_blocks(blocks);
}

/* If it can, this commits the trace, so that a crash dump has all of it. */
void pt_trace_halt(void)
{
	struct pt_tracer *tracer = this_cpu_ptr(&tracers);

	if (!tracer->busy) {
		pt_trace_block(PT_BLOCK_HALTED);
		return;
	}

	/* What we interrupted will not go on. */
	if (!tracer->blocks)
		wrmsrl_safe(MSR_IA32_RTIT_CTL, 0);
	tracer->blocks |= PT_BLOCK_HALTED;
}

int pt_trace_dry_run(u64 ctl)
{
	struct pt_tracer *tracer = enter();
	bool was_open = tracer->buffer;
	int err;

	commit(tracer);
	err = pt_dry_run(ctl);
	if (was_open)
		carry_on(tracer);
	leave(tracer);
	return err;
}
