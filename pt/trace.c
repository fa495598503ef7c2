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

#include "compat/compat.h"
#include "compat/cpu.h"
#include "compat/perf_aux.h"
#include "buffer.h"
#include "event.h"
#include "lossless.h"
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
 * @buffer: while the transaction is open, and not @parked
 * @room: the bytes of a stream that it may write; once @parked, those it wrote
 * @ctl: RTIT_CTL for it, without TraceEn
 * @table: what RTIT_OUTPUT_BASE points at, while the transaction is open
 * @base: the value of RTIT_OUTPUT_BASE
 * @mask: the value of RTIT_OUTPUT_MASK
 * @cr3: the value of RTIT_CR3_MATCH
 * @ranges: the values of the address registers
 * @nr_ranges: how many of those this CPU has
 * @blocks: a set of enum pt_block
 * @tracing: whether TraceEn is set
 * @parked: the transaction has lost data, and waits to be ended
 * @waiting: the event found the buffer full as it started, and @retry is running
 * @busy: the rest is being changed. A PMI, a pause, a resume or a sample can
 *	interrupt that, and then touches nothing but @missed.
 * @missed: whoever is busy has to restart the event afterwards
 * @retry: starts a @waiting event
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
	u64 cr3;
	struct pt_range ranges[PT_MAX_RANGES];
	unsigned int nr_ranges;
	unsigned int blocks;
	bool tracing;
	bool parked;
	bool waiting;
	bool busy;
	bool missed;
	struct hrtimer retry;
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
	if (likely(!wrmsrq_safe(MSR_IA32_RTIT_CTL, ctl)))
		return true;

	tracer->buffer->needs_psb = true;
	perf_aux_output_flag(&tracer->handle, PERF_AUX_FLAG_PARTIAL);
	return false;
}

static __always_inline void trace_on(struct pt_tracer *tracer)
{
	if (pmuext_aux_paused(tracer->event))
		return;

	/* A byte count of zero makes the hardware begin with a sync point. */
	if (unlikely(tracer->buffer->needs_psb)) {
		tracer->buffer->needs_psb = false;
		wrmsrq(MSR_IA32_RTIT_STATUS, 0);
	}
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
		wrmsrq(msr, value);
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
		rdmsrq(MSR_IA32_RTIT_OUTPUT_BASE, tracer->base);
		tracer->table = phys_to_virt(tracer->base);
	}
	rdmsrq(MSR_IA32_RTIT_OUTPUT_MASK, tracer->mask);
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

/* Returns whether tracing is to stay off for now. */
static noinline bool apply_terms(struct pt_tracer *tracer, struct pt_buffer *buffer,
				 const struct pt_terms *terms)
{
	buffer->needs_psb |= terms->psb_on_start;
	if (terms->cr3)
		write_if_changed(MSR_IA32_RTIT_CR3_MATCH, &tracer->cr3, terms->cr3);
	return terms->lossless &&
	       pt_lossless_begin(&tracer->handle, buffer->topa.size, buffer->snapshot);
}

/*
 * After a loss, the reader makes room and enables the event again. That does
 * nothing to an event that is still enabled, so it must not see the data
 * before then. The transaction is therefore parked until del(), where perf holds
 * the lock that the reader's ioctl needs.
 */
static void park(struct pt_tracer *tracer, struct pt_buffer *buffer,
		 unsigned long size)
{
	if (size || !buffer->full)
		perf_aux_output_flag(&tracer->handle, PERF_AUX_FLAG_TRUNCATED);
	buffer->full = true;
	buffer->needs_psb = true;

	tracer->room = size;
	tracer->parked = true;
	tracer->event->hw.state = PERF_HES_STOPPED;
}

/* Whether the event is to be disabled has been settled, so perf has no say. */
static void end_parked(struct pt_tracer *tracer)
{
	struct perf_event *event = tracer->event;
	unsigned int pending_disable = event->pending_disable;

	tracer->parked = false;
	perf_aux_output_end(&tracer->handle, tracer->room);
	event->pending_disable = pending_disable;
}

static void end_with_gap(struct pt_tracer *tracer, struct pt_buffer *buffer)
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
	tracer->event->hw.state = PERF_HES_STOPPED;
	if (!foreign)
		return tracer->handle.size ? -EINVAL : -ENOSPC;

	perf_aux_output_end(&tracer->handle, 0);
	return -EINVAL;
}

/*
 * Open a transaction, and trace into it. The error is -EINVAL if there is no
 * buffer, or -ENOSPC, which may leave the transaction parked.
 */
static __always_inline int begin_output(struct pt_tracer *tracer,
					struct perf_event *event)
{
	struct perf_output_handle *handle = &tracer->handle;
	const struct pt_event *settings = to_pt_event(event);
	struct pt_buffer *buffer;
	bool held;

	/* perf leaves this alone unless it finds a buffer. */
	handle->size = 1;
	buffer = perf_aux_output_begin(handle, event);
	if (unlikely(!buffer || buffer->magic != PT_BUFFER_MAGIC))
		return explain_no_buffer(tracer, buffer);

	if (unlikely(!can_trace(tracer, settings))) {
		end_with_gap(tracer, buffer);
		return 0;
	}

	held = unlikely(settings->terms.any) && apply_terms(tracer, buffer, &settings->terms);
	if (!buffer->snapshot) {
		tracer->room = pt_topa_mark(&buffer->topa, handle->head,
					    handle->size, handle->wakeup);
		if (unlikely(!tracer->room)) {
			park(tracer, buffer, 0);
			return -ENOSPC;
		}
		buffer->full = false;
	}

	write_position(tracer, &buffer->topa);
	if (settings->nr_ranges)
		write_ranges(tracer, settings);

	/* The first start. Until this is set, perf logs ITRACE_START at each. */
	if (unlikely(!(event->attach_state & PERF_ATTACH_ITRACE))) {
		event->attach_state |= PERF_ATTACH_ITRACE;
		buffer->needs_psb = true;
	}

	tracer->buffer = buffer;
	tracer->ctl = settings->ctl;
	if (likely(!held))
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
	unsigned long left = tracer->room - size;
	bool lost = status & RTIT_STATUS_ERROR;

	/* To stop in a stop range is what the user asked for. */
	if (status & RTIT_STATUS_STOPPED)
		lost |= !left || !to_pt_event(tracer->event)->has_stop_range;

	/* No second PMI would come for the rest of this region. */
	if (buffer->topa.window && left <= PT_WINDOW_MARGIN) {
		pt_buffer_pad(buffer, handle->head + size, left);
		size += left;
	}

	/*
	 * Say now if the next transaction will have no room, for perf then
	 * writes no record. And without new data, a reader enables nothing.
	 */
	lost |= pt_topa_is_full(&buffer->topa, handle->head + size,
				pmuext_aux_tail(handle));
	if (!lost)
		perf_aux_output_end(handle, size);
	else if (size)
		park(tracer, buffer, size);
	else
		end_with_gap(tracer, buffer);
}

/* Stop tracing, and commit or park the transaction if there is one. */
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
	rdmsrq(MSR_IA32_RTIT_STATUS, status);
	if (unlikely(status & STATUS_HALTS))
		wrmsrq(MSR_IA32_RTIT_STATUS, status & ~STATUS_HALTS);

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

/* Only a context switch has its own copy of the above. */
static noinline void commit(struct pt_tracer *tracer)
{
	end_output(tracer);
}

/* For an event that stays scheduled: begin again, or leave it to the reader. */
static noinline void carry_on(struct pt_tracer *tracer)
{
	struct perf_event *event = tracer->event;
	int err = 0;

	if (!event)
		return;
	if (!(event->hw.state & PERF_HES_STOPPED) && !tracer->parked)
		err = begin_output(tracer, event);
	if (unlikely(tracer->parked || err == -ENOSPC))
		pmuext_disable_inatomic(event);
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

/*
 * An event that starts on a full buffer has no new data for which its reader
 * would enable it again. So it stays enabled, and looks for room by itself.
 */
static void wait_for_room(struct pt_tracer *tracer)
{
	if (tracer->parked)
		end_parked(tracer);
	tracer->event->pending_disable = 0;
	tracer->waiting = true;
	hrtimer_start(&tracer->retry, TICK_NSEC, HRTIMER_MODE_REL_PINNED_HARD);
	if (to_pt_event(tracer->event)->terms.lossless)
		pt_lossless_overrun(tracer->event);
}

/* Not from an NMI. The error is -EINVAL, if there is no buffer. */
static __always_inline int start_event(struct pt_tracer *tracer,
				       struct perf_event *event)
{
	int err;

	event->hw.state = 0;
	perf_event_addr_filters_sync(event);
	err = begin_output(tracer, event);
	if (likely(err != -ENOSPC))
		return err;

	wait_for_room(tracer);
	return 0;
}

static noinline void restart_event(struct pt_tracer *tracer)
{
	start_event(tracer, tracer->event);
}

static enum hrtimer_restart look_for_room(struct hrtimer *timer)
{
	struct pt_tracer *tracer = enter();

	tracer->waiting = false;
	restart_event(tracer);
	leave(tracer);
	return HRTIMER_NORESTART;
}

/* After end_output(): leave nothing of the event behind. */
static __always_inline void stop_event(struct pt_tracer *tracer,
				       struct perf_event *event)
{
	if (unlikely(tracer->parked))
		end_parked(tracer);
	if (unlikely(tracer->waiting)) {
		hrtimer_try_to_cancel(&tracer->retry);
		tracer->waiting = false;
	}
	event->hw.state = PERF_HES_STOPPED;
}

/* Without a buffer this fails, so that perf tries again. */
int pmuext_pt_add(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer;
	int err = 0;

	if (unlikely(__this_cpu_read(tracers.event)))
		return -EBUSY;

	tracer = enter();
	tracer->event = event;
	if (likely(flags & PERF_EF_START))
		err = start_event(tracer, event);
	else
		event->hw.state = PERF_HES_STOPPED;
	if (unlikely(err))
		tracer->event = NULL;
	leave(tracer);
	return err;
}

void pmuext_pt_del(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer = enter();

	end_output(tracer);
	stop_event(tracer, event);
	tracer->event = NULL;
	leave(tracer);
}

/* If the hardware has halted, it stays so until the PMI or the next start. */
static void resume(struct pt_tracer *tracer)
{
	u64 status;

	if (!tracer->buffer || tracer->tracing)
		return;

	rdmsrq(MSR_IA32_RTIT_STATUS, status);
	if (status & STATUS_HALTS)
		return;

	tracer->buffer->needs_psb |= to_pt_event(tracer->event)->terms.psb_on_start;
	trace_on(tracer);
}

/* To resume, this may be called from an NMI. */
void pmuext_pt_start(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer;

	if (__this_cpu_read(tracers.event) != event)
		return;

	tracer = enter_or_defer();
	if (!tracer)
		return;

	if (flags & PERF_EF_RESUME)
		resume(tracer);
	else if (!tracer->buffer && !tracer->parked && !tracer->waiting)
		restart_event(tracer);
	leave(tracer);
}

/* To pause, this may be called from an NMI. */
void pmuext_pt_stop(struct perf_event *event, int flags)
{
	struct pt_tracer *tracer;

	if (__this_cpu_read(tracers.event) != event || pmuext_stop_is_throttle(flags))
		return;
	if (!(flags & PERF_EF_PAUSE))
		event->hw.state = PERF_HES_STOPPED;

	tracer = enter_or_defer();
	if (!tracer)
		return;

	if (flags & PERF_EF_PAUSE) {
		trace_off(tracer);
	} else {
		commit(tracer);
		stop_event(tracer, event);
	}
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
		commit(tracer);
		carry_on(tracer);
	}
	leave(tracer);
}

struct perf_event *pt_trace_event(void)
{
	return __this_cpu_read(tracers.event);
}

bool pt_trace_is_on(void)
{
	return __this_cpu_read(tracers.tracing);
}

void pt_trace_resume(void)
{
	struct pt_tracer *tracer = enter();

	resume(tracer);
	leave(tracer);
}

void pt_trace_restart(void)
{
	struct pt_tracer *tracer = enter();

	if (tracer->waiting) {
		stop_event(tracer, tracer->event);
		restart_event(tracer);
	} else if (tracer->buffer) {
		commit(tracer);
		carry_on(tracer);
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

void pt_trace_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(per_cpu_ptr(&tracers.retry, cpu), look_for_room,
			      CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
}

/* Others have had the registers, or they have lost power. */
static void forget_registers(struct pt_tracer *tracer)
{
	unsigned int i;

	tracer->base = UNKNOWN;
	tracer->mask = UNKNOWN;
	tracer->cr3 = UNKNOWN;
	for (i = 0; i < PT_MAX_RANGES; i++)
		tracer->ranges[i] = (struct pt_range){ UNKNOWN, UNKNOWN };
	wrmsrq(MSR_IA32_RTIT_STATUS, 0);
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
		if (tracer->parked)
			end_parked(tracer);
		return;
	}

	/* What we interrupted will not go on. */
	if (!tracer->blocks)
		wrmsrq_safe(MSR_IA32_RTIT_CTL, 0);
	tracer->blocks |= PT_BLOCK_HALTED;
}

/* The registers are put back, so the transaction can stay open. */
int pt_trace_dry_run(u64 ctl)
{
	struct pt_tracer *tracer = enter();
	bool was_tracing = tracer->tracing;
	int err;

	trace_off(tracer);
	err = pt_dry_run(ctl);
	if (was_tracing)
		trace_on(tracer);
	leave(tracer);
	return err;
}
