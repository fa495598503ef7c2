// SPDX-License-Identifier: GPL-2.0
/* What is assumed of Processor Trace's output: its tables, its position and its PMI. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "packets.h"
#include "tracer.h"

#define PAGES			16
#define SIZE			(PAGES * PT_PAGE)
#define PMI_LIMIT_NS		(10 * NS_PER_MS)
#define RING_PAGES		2
#define RING_WRAPS		8
#define MAX_SYNC_GAP		4096
/* Branches in the C library, between the enable and the disable. */
#define OTHER_BRANCHES		200

static uint64_t head_of(const struct pt_trace *trace)
{
	return __atomic_load_n(&trace->page->aux_head, __ATOMIC_ACQUIRE);
}

/* Its regions are single pages, and each interrupts. */
static void map_paged(struct pt_trace *trace, uint64_t config, size_t pages)
{
	struct perf_event_attr attr = tracer_attr();

	attr.config = config;
	attr.aux_watermark = PT_PAGE;
	tracer_map(trace, &attr, pages, PT_STREAM);
}

static void require_topa(bool multiple)
{
	if (tracer_capability("topa_multiple_entries") != multiple)
		ktap_skip_all("this CPU's ToPA has %s", multiple ? "one entry" : "several entries");
	tracer_require();
}

/* Without a context switch, only a PMI that the kernel knows to be PT's moves the head. */
static enum outcome pmi_comes(long unused)
{
	struct pt_trace trace;
	uint64_t deadline;
	long switches;
	bool came;

	map_paged(&trace, 0, PAGES);
	switches = context_switches();
	pt_trace_enable(&trace);
	loop_run(PT_PAGE * ROUNDS_PER_BYTE);
	for (deadline = now_ns() + PMI_LIMIT_NS; !head_of(&trace) && now_ns() < deadline;)
		;
	came = head_of(&trace);
	if (context_switches() != switches)
		return tracer_end(&trace, disturbed(TOO_BUSY));
	return tracer_end(&trace, came ? HELD : MISSED);
}

static void check_pmi_prompt(void)
{
	tracer_require();
	attempt(pmi_comes, 0, "the PMI of a full region reaches the driver within 10 ms");
}

/* Stops in the region that has STOP, reads all, and goes on from there. */
static enum outcome passes_old_stop(long unused)
{
	struct perf_event_attr attr = tracer_attr();
	struct pt_trace trace;

	tracer_map(&trace, &attr, PAGES, PT_STREAM);
	for (int step = 0; step < 100 && head_of(&trace) < SIZE - PT_PAGE * 3 / 4; step++) {
		tracer_loop(&trace, 2 * (SIZE - PT_PAGE / 2 - head_of(&trace)));
		pt_trace_read(&trace, 0);
	}
	pt_trace_drain(&trace);
	if (trace.size > SIZE - PT_PAGE / 8)
		return tracer_end(&trace, disturbed("the trace grows too fast to stop in a page"));

	tracer_loop(&trace, 2 * PT_PAGE * ROUNDS_PER_BYTE);
	pt_trace_drain(&trace);
	ktap_diag("%zu bytes through a buffer of %lu, with %u losses", trace.size, SIZE,
		  trace.truncated);
	return tracer_end(&trace, trace.size > SIZE && !trace.truncated ? HELD : BROKEN);
}

static void check_moved_stop(void)
{
	require_topa(true);
	attempt(passes_old_stop, 0, "a STOP that has been moved no longer stops the trace");
}

/* A new buffer is all zero. */
static size_t bytes_past_head(const struct pt_trace *trace)
{
	size_t end = trace->aux_size;

	while (end > trace->size && !trace->aux[end - 1])
		end--;
	return end - trace->size;
}

static enum outcome ends_at_last_packet(long rounds)
{
	struct perf_event_attr attr = tracer_attr();
	struct packets packets;
	struct pt_trace trace;

	tracer_map(&trace, &attr, PAGES, PT_STREAM);
	tracer_loop(&trace, rounds + 1);
	pt_trace_drain(&trace);
	packets = packets_count(trace.bytes, trace.size);
	if (packets.overflow)
		return tracer_end(&trace, disturbed("the trace overflows"));
	if (packets.taken - rounds <= OTHER_BRANCHES && packets.ends_disabled &&
	    !packets.damaged && !bytes_past_head(&trace))
		return tracer_end(&trace, HELD);
	ktap_diag("%lu taken branches, %s, and %zu bytes past the end", packets.taken,
		  packets.damaged ? "a damaged packet" : packets.ends_disabled ? "a TIP.PGD" :
		  "no TIP.PGD", bytes_past_head(&trace));
	return tracer_end(&trace, trace.truncated ? MISSED : BROKEN);
}

static enum outcome ends_at_stop(long pages)
{
	struct perf_event_attr attr = tracer_attr();
	size_t size = pages * PT_PAGE;
	struct pt_trace trace;

	tracer_map(&trace, &attr, pages, PT_STREAM);
	tracer_loop(&trace, 2 * size * ROUNDS_PER_BYTE);
	pt_trace_drain(&trace);
	if (trace.size == size && trace.truncated)
		return tracer_end(&trace, HELD);
	ktap_diag("%zu bytes of %zu, with %u losses", trace.size, size, trace.truncated);
	return tracer_end(&trace, MISSED);
}

static void check_position(void)
{
	tracer_require();
	for (long rounds = 307; rounds < 50000; rounds *= 11)
		attempt(ends_at_last_packet, rounds,
			"a trace of %ld branches ends where the registers say", rounds);
	attempt(ends_at_stop, 1, "after STOP, they are at the end of the region");
}

/* The driver pads out a region whose PMI came within the margin, and no other. */
static enum outcome pmi_is_near_end(long unused)
{
	struct pt_trace trace;
	long switches;

	map_paged(&trace, 0, PAGES);
	switches = context_switches();
	tracer_loop(&trace, 2 * PT_PAGE * ROUNDS_PER_BYTE);
	if (context_switches() != switches)
		return tracer_end(&trace, disturbed(TOO_BUSY));
	pt_trace_drain(&trace);
	if (trace.nr_chunks && trace.chunks[0].size == PT_PAGE)
		return tracer_end(&trace, HELD);
	ktap_diag("the first output has %lu bytes", trace.nr_chunks ? trace.chunks[0].size : 0);
	return tracer_end(&trace, BROKEN);
}

static void check_early_pmi(void)
{
	require_topa(false);
	attempt(pmi_is_near_end, 0, "the PMI comes at most 512 bytes before a region's end");
}

/* With the densest trace that we can make, against the smallest lossless buffer. */
static enum outcome pmi_is_in_time(long unused)
{
	struct pt_trace trace;
	uint64_t longest = 0;
	long switches;

	map_paged(&trace, PT_NO_RETURN_COMPRESSION, 4 * PAGES);
	switches = context_switches();
	pt_trace_enable(&trace);
	for (int i = 0; i < 1000 && head_of(&trace) < SIZE; i++)
		returns_run(PT_PAGE / 4);
	pt_trace_finish(&trace);
	if (context_switches() != switches)
		return tracer_end(&trace, disturbed(TOO_BUSY));
	if (trace.size < SIZE / 2 && !trace.truncated && !trace.partial)
		return tracer_end(&trace, disturbed("the trace overflows"));

	for (size_t i = 0; i < trace.nr_chunks; i++)
		longest = MAX(longest, trace.chunks[i].size);
	ktap_diag("at most %lu bytes between two PMIs, for %lu", longest, PT_PAGE);
	return tracer_end(&trace, longest >= PT_PAGE && longest < PT_PAGE + SIZE / 4 ? HELD : BROKEN);
}

static void check_pmi_skid(void)
{
	require_topa(true);
	attempt(pmi_is_in_time, 0, "a PMI comes before 16 KiB more are written");
}

/* There is a column for each CPU that is online. */
static unsigned long pmis_here(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char *line = NULL, *next;
	unsigned long count = 0;
	int column = 0;
	size_t size;

	if (!file || getline(&line, &size, file) < 0)
		ktap_skip_all("/proc/interrupts cannot be read");
	for (next = line; (next = strstr(next, "CPU")); column++)
		if (strtol(next + strlen("CPU"), &next, 10) == options.cpu)
			break;
	do {
		if (getline(&line, &size, file) < 0)
			ktap_skip_all("/proc/interrupts does not count PMIs");
		next = line + strspn(line, " ");
	} while (strncmp(next, "PMI:", strlen("PMI:")));
	for (next += strlen("PMI:"); column >= 0; column--)
		count = strtoul(next, &next, 10);
	free(line);
	fclose(file);
	return count;
}

static size_t longest_without_sync(const struct pt_trace *trace)
{
	size_t longest = 0, last = 0;

	for (size_t at = 0; at <= trace->size; at++) {
		if (at < trace->size && !pt_trace_has_psb_at(trace, at))
			continue;
		longest = MAX(longest, at - last);
		last = at;
	}
	return longest;
}

static enum outcome wraps_quietly(long unused)
{
	const uint64_t rounds = RING_WRAPS * RING_PAGES * PT_PAGE * ROUNDS_PER_BYTE;
	struct perf_event_attr attr = tracer_attr();
	unsigned long pmis = pmis_here();
	struct pt_trace trace;
	size_t gap;

	tracer_map(&trace, &attr, RING_PAGES, PT_SNAPSHOT);
	tracer_loop(&trace, rounds);
	pmis = pmis_here() - pmis;
	pt_trace_finish(&trace);
	gap = longest_without_sync(&trace);
	tracer_end(&trace, HELD);
	if (pmis >= RING_WRAPS / 2) {
		unsigned long before = pmis_here();

		loop_run(rounds);
		if (pmis_here() != before)
			return disturbed("somebody else's events interrupt this CPU");
	}
	ktap_diag("%lu PMIs in %d wraps; at most %zu bytes between sync points", pmis, RING_WRAPS,
		  gap);
	return pmis < RING_WRAPS / 2 && gap <= MAX_SYNC_GAP ? HELD : MISSED;
}

static void check_ring(void)
{
	tracer_require();
	attempt(wraps_quietly, 0, "a ring of 8 KiB wraps with no PMI, and has sync points");
}

const struct check pt_output_checks[] = {
	{ "pt-pmi-prompt", "intel_pt", check_pmi_prompt },
	{ "pt-moved-stop", "intel_pt", check_moved_stop },
	{ "pt-position", "intel_pt", check_position },
	{ "pt-early-pmi", "intel_pt", check_early_pmi },
	{ "pt-pmi-skid", "intel_pt", check_pmi_skid },
	{ "pt-ring", "intel_pt", check_ring },
	{}
};
