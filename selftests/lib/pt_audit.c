// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_audit.h"

#define MAX_GAPS	1024
/* Well inside the 512 bytes that single-entry ToPA has after its PMI. */
#define MAX_PADDING	97
/* What a round of the workload makes at the least, beside padding. */
#define ROUND_BYTES	4

static struct output {
	uint64_t start;
	uint64_t stops;
	uint8_t *bytes;
	size_t size;
	/* The offsets in @bytes at which the workload went untraced. */
	size_t gaps[MAX_GAPS];
	size_t nr_gaps;
} outputs[PT_NR_CPUS];

/* How far a stream has been matched with one CPU's output. */
struct cursor {
	const struct output *output;
	size_t offset;
	size_t flagged_gaps;
};

struct match {
	struct cursor cursors[PT_NR_CPUS];
	int nr_cursors;
};

#define complain(...)	(ktap_diag(__VA_ARGS__), false)

void pt_setup(void)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine's view of the trace");
	pmuext_require_absent();
	cpu_pin(0);
}

static void fence(const struct pt_trace *trace)
{
	for (size_t offset = 0; offset < trace->aux_size; offset += PT_PAGE)
		(void)*(volatile uint8_t *)(trace->aux + offset);
	machine_set("pt.fence.start", 0, (uintptr_t)trace->aux);
	machine_set("pt.fence.size", 0, trace->aux_size);
}

void pt_audit_begin(const struct pt_trace *fenced)
{
	if (fenced)
		fence(fenced);
	machine_set("pt.copy", 0, 1);

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		struct output *output = &outputs[cpu];

		if (output->bytes)
			munmap(output->bytes, output->size);
		output->bytes = NULL;
		output->nr_gaps = 0;
		output->start = machine_get("pt.bytes", cpu);
		output->stops = machine_get("pt.stops", cpu);
	}
}

static void fetch_copy(struct output *output, int cpu)
{
	int64_t file, length;
	char name[32];

	/* The model takes no page fault. */
	output->bytes = mmap(NULL, output->size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (output->bytes == MAP_FAILED)
		ktap_bail("mmap: %m");

	snprintf(name, sizeof(name), "trace.1.%d", cpu);
	file = machine_call(MACHINE_OPEN, (uintptr_t)name, false, 0).result;
	for (size_t done = 0; done < output->size; done += length) {
		length = machine_call(MACHINE_READ, file, (uintptr_t)output->bytes + done,
				      output->size - done).result;
		if (length <= 0)
			ktap_bail("the model's %s ends after %zu bytes", name, done);
	}
	machine_call(MACHINE_CLOSE, file, 0, 0);
}

void pt_audit_end(void)
{
	machine_set("pt.fence.size", 0, 0);
	machine_set("pt.copy", 0, 0);

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		struct output *output = &outputs[cpu];

		output->stops = machine_get("pt.stops", cpu) - output->stops;
		output->size = machine_get("pt.bytes", cpu) - output->start;
		if (output->size)
			fetch_copy(output, cpu);
	}
}

const uint8_t *pt_audit_output(int cpu, size_t *size)
{
	*size = outputs[cpu].size;
	return outputs[cpu].bytes;
}

static uint32_t state = 1;

static void step_even(void)
{
	state = state * 1664525 + 1013904223;
}

static void step_odd(void)
{
	state = state * 22695477 + 1;
}

/* An indirect call is output at once.  Its targets make no two pages alike. */
static uint64_t run_round(int cpu)
{
	static void (*const volatile steps[])(void) = { step_even, step_odd };

	steps[state >> 31]();
	return machine_get("pt.bytes", cpu);
}

bool pt_is_traced(void)
{
	int cpu = sched_getcpu();
	uint64_t before = machine_get("pt.bytes", cpu);

	return run_round(cpu) != before;
}

static void note_gap(struct output *output, uint64_t position)
{
	size_t offset = position - output->start;

	if (output->nr_gaps && output->gaps[output->nr_gaps - 1] == offset)
		return;
	if (output->nr_gaps == MAX_GAPS)
		ktap_bail("the trace has more than %d gaps", MAX_GAPS);
	output->gaps[output->nr_gaps++] = offset;
}

bool pt_work(size_t bytes)
{
	size_t padding = MIN(bytes / 512, MAX_PADDING);
	int cpu = sched_getcpu();
	uint64_t before, after;
	bool traced = true;

	machine_set("pt.padding", cpu, padding);
	before = machine_get("pt.bytes", cpu);
	for (size_t done = 0; done < bytes; before = after) {
		after = run_round(cpu);
		done += after - before;
		if (after == before) {
			note_gap(&outputs[cpu], after);
			traced = false;
			done += ROUND_BYTES + 2 * padding;
		}
	}
	machine_set("pt.padding", cpu, 0);
	return traced;
}

static size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t size)
{
	size_t same = 0;

	for (size_t step = size; step; step /= 2) {
		while (step <= size - same && !memcmp(a + same, b + same, step))
			same += step;
	}
	return same;
}

/* TRUNCATED tells of a gap at the cursor, and PARTIAL of any since @start. */
static void pass_flagged_gaps(struct cursor *cursor, size_t start, uint64_t flags)
{
	const struct output *output = cursor->output;

	for (; cursor->flagged_gaps < output->nr_gaps; cursor->flagged_gaps++) {
		size_t gap = output->gaps[cursor->flagged_gaps];

		if (!(flags & PERF_AUX_FLAG_TRUNCATED && gap == cursor->offset) &&
		    !(flags & PERF_AUX_FLAG_PARTIAL && gap >= start && gap <= cursor->offset))
			break;
	}
}

/* A driver may pad a chunk out to the end of its region. */
static bool match_chunk(struct cursor *cursor, const struct pt_trace *trace,
			const struct pt_chunk *chunk)
{
	const uint8_t *bytes = trace->bytes + chunk->offset;
	const struct output *output = cursor->output;
	size_t start = cursor->offset;
	size_t same = common_prefix(bytes, output->bytes + start,
				    MIN(chunk->size, output->size - start));

	for (size_t i = same; i < chunk->size; i++) {
		if (bytes[i])
			return false;
	}
	cursor->offset += same;
	pass_flagged_gaps(cursor, start, chunk->flags);
	return true;
}

static bool chunks_are_contiguous(const struct pt_trace *trace)
{
	size_t end = 0;

	for (size_t i = 0; i < trace->nr_chunks; i++) {
		const struct pt_chunk *chunk = &trace->chunks[i];

		if (chunk->offset != end || chunk->size > trace->size - end)
			return complain("after %zu of %zu bytes, a record of %lu at %lu",
					end, trace->size, chunk->size, chunk->offset);
		end += chunk->size;
	}
	return end == trace->size ||
	       complain("the records tell of %zu bytes of %zu", end, trace->size);
}

static bool all_arrived(const struct match *match)
{
	for (int c = 0; c < match->nr_cursors; c++) {
		const struct cursor *cursor = &match->cursors[c];
		const struct output *output = cursor->output;

		if (cursor->offset != output->size)
			return complain("CPU %td output %zu bytes, and %zu arrived",
					output - outputs, output->size, cursor->offset);
		if (cursor->flagged_gaps != output->nr_gaps)
			return complain("CPU %td: no flag for the gap at %zu of %zu", output - outputs,
					output->gaps[cursor->flagged_gaps], output->size);
	}
	return true;
}

/* Changes nothing unless @chunk comes next in the output of @owner. */
static bool assign_chunk(struct match *match, int owner, const struct pt_trace *trace,
			 const struct pt_chunk *chunk)
{
	if (!match_chunk(&match->cursors[owner], trace, chunk))
		return false;
	/* A truncated event stays off wherever its task goes. */
	for (int c = 0; c < match->nr_cursors; c++)
		pass_flagged_gaps(&match->cursors[c], 0, chunk->flags & PERF_AUX_FLAG_TRUNCATED);
	return true;
}

/*
 * Two CPUs can output the same bytes, such as a bare PSB, so each that fits is tried.
 * A wrong guess complains too.
 */
static bool match_chunks_from(const struct pt_trace *trace, size_t index, struct match match)
{
	for (; index < trace->nr_chunks; index++) {
		const struct pt_chunk *chunk = &trace->chunks[index];
		const struct match before = match;
		bool fitted = false;

		for (int owner = 0; owner < match.nr_cursors; owner++) {
			struct match other = before;

			/* An empty chunk could be any CPU's, and counts for all. */
			if (!fitted || !chunk->size)
				fitted = assign_chunk(&match, owner, trace, chunk);
			else if (assign_chunk(&other, owner, trace, chunk) &&
				 match_chunks_from(trace, index + 1, other))
				return true;
		}
		if (!fitted)
			return complain("the %lu bytes at %lu are not what was output",
					chunk->size, chunk->offset);
	}
	return all_arrived(&match);
}

static bool stream_is_sound(const struct pt_trace *trace, int first, int count)
{
	struct match match = { .nr_cursors = count };
	uint64_t stops = 0;

	for (int c = 0; c < count; c++) {
		match.cursors[c].output = &outputs[first + c];
		stops += outputs[first + c].stops;
	}
	if (!chunks_are_contiguous(trace) || !match_chunks_from(trace, 0, match))
		return false;
	return trace->truncated >= stops ||
	       complain("%lu STOPs, and %u flags", stops, trace->truncated);
}

static bool snapshot_is_sound(const struct pt_trace *trace,
			      const struct output *output)
{
	size_t size = MIN(output->size, trace->size);

	if (memcmp(trace->bytes + trace->size - size,
		   output->bytes + output->size - size, size))
		return complain("the snapshot is not the last %zu of %zu bytes", size,
				output->size);
	return !output->nr_gaps || trace->partial || trace->truncated ||
	       complain("no flag for the gap at %zu", output->gaps[0]);
}

bool pt_audit_sound(const struct pt_trace *trace, int cpu)
{
	if (trace->mode == PT_SNAPSHOT)
		return snapshot_is_sound(trace, &outputs[cpu]);
	if (cpu == ANY_CPU)
		return stream_is_sound(trace, 0, PT_NR_CPUS);
	return stream_is_sound(trace, cpu, 1);
}

bool pt_audit_complete(const struct pt_trace *trace, int cpu)
{
	size_t size = 0;

	for (int c = 0; c < PT_NR_CPUS; c++)
		size += cpu == c || cpu == ANY_CPU ? outputs[c].size : 0;
	if (!size)
		return complain("nothing was output");
	/* A sound trace without flags has no gap. */
	if (trace->truncated || trace->partial)
		return complain("%u records are truncated, and %u partial",
				trace->truncated, trace->partial);
	return pt_audit_sound(trace, cpu);
}

bool pt_traces_well(const struct perf_event_attr *attr)
{
	struct pt_trace trace;
	bool complete;

	pt_trace_open(&trace, attr, 8 * PT_PAGE, PT_STREAM);
	pt_audit_begin(&trace);
	pt_trace_enable(&trace);
	for (int i = 0; i < 10; i++) {
		pt_work(PT_PAGE);
		pt_trace_drain(&trace);
	}
	pt_trace_finish(&trace);
	pt_audit_end();
	pt_trace_close(&trace);

	complete = pt_audit_complete(&trace, ANY_CPU) &&
		   (pt_trace_has_psb_at(&trace, 0) || complain("no PSB at the start")) &&
		   (trace.starts || complain("no ITRACE_START record"));
	pt_trace_free(&trace);
	return complete;
}
