// SPDX-License-Identifier: GPL-2.0
/*
 * buffers [large] [single-entry]: no byte is written outside a buffer, and none
 * is lost without a flag.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_cpus.h"
#include "pt_scenes.h"
#include "slowdown.h"

#define KIB		(1UL << 10)
#define MIB		(1UL << 20)
#define USUAL_SIZE	(32 * KIB)
/* From here on a quarter is a page or more, and a prompt reader loses nothing. */
#define LOSSLESS_SIZE	(16 * KIB)
/* The kernel's largest allocation, which a single entry's snapshot has to be. */
#define MAX_CONTIGUOUS	(4 * MIB)
#define SHORT_SKID	100
#define LONG_SKID	200000
/* In instructions, like the skids. */
#define SEVERAL_TICKS	2000000
#define RANDOM_STEPS	150

static struct pt_scene scene;
static bool single_entry;

static bool restarts_with_psb(const struct pt_trace *trace)
{
	for (size_t i = 0; i < trace->nr_chunks; i++) {
		size_t end = trace->chunks[i].offset + trace->chunks[i].size;

		if (trace->chunks[i].flags && end < trace->size &&
		    !pt_trace_has_psb_at(trace, end)) {
			ktap_diag("no PSB after the loss at %zu", end);
			return false;
		}
	}
	return true;
}

static bool is_sound(void)
{
	return pt_audit_sound(&scene.trace, ANY_CPU) && restarts_with_psb(&scene.trace);
}

static void test_size(size_t size)
{
	const struct pt_trace *trace = &scene.trace;
	bool lossless = size >= LOSSLESS_SIZE;

	scene.size = size;
	pt_scene_stream(&scene);
	ktap_result((lossless ? pt_audit_complete(trace, 0) : is_sound()) &&
		    trace->size >= 3 * size, "%zu KiB: a stream wraps, with %s",
		    size / KIB, lossless ? "no loss" : "each loss flagged");

	pt_scene_overflow(&scene);
	ktap_result(is_sound() && trace->truncated && trace->size >= size - size / 16,
		    "%zu KiB: an unread stream fills the buffer, and is flagged", size / KIB);

	if (single_entry && size > MAX_CONTIGUOUS)
		return;
	pt_scene_snapshot(&scene, size * 5 / 2);
	ktap_result(pt_audit_complete(trace, 0) && !scene.pmis,
		    "%zu KiB: a snapshot wraps, with no PMI", size / KIB);
}

/* A watermark of one page makes so many regions that one table cannot list them. */
static void test_many_tables(void)
{
	scene.size = 4 * MIB;
	scene.attr.aux_watermark = PT_PAGE;
	pt_scene_stream(&scene);
	scene.attr.aux_watermark = 0;
	ktap_result(pt_audit_complete(&scene.trace, 0) && scene.pmis >= 3 * MIB / KIB,
		    "a stream of 1024 regions wraps, with a PMI for each");
}

static void test_short_snapshot(void)
{
	size_t size;

	pt_scene_snapshot(&scene, scene.size / 4);
	pt_audit_output(0, &size);
	ktap_result(pt_audit_complete(&scene.trace, 0) &&
		    pt_trace_has_psb_at(&scene.trace, scene.size - size),
		    "a snapshot that has not wrapped begins with a PSB");
}

/* perf's own way to disable a full event does nothing on CPU 0. */
static void test_full_buffer(int cpu)
{
	bool stopped, restarted, waited, recovered;

	cpu_pin(cpu);
	pt_scene_begin(&scene, PT_STREAM);
	pt_work(2 * scene.size);
	pt_trace_drain(&scene.trace);
	usleep(100);
	stopped = !pt_is_traced();
	pt_trace_enable(&scene.trace);
	restarted = pt_work(PT_PAGE);

	pt_work(2 * scene.size);
	pt_trace_enable(&scene.trace);
	waited = !pt_work(2 * scene.size);
	pt_trace_drain(&scene.trace);
	usleep(100);
	recovered = pt_work(PT_PAGE);
	pt_scene_end(&scene);
	cpu_pin(0);

	ktap_result(stopped && restarted, "CPU %d: a full event is off until it is enabled", cpu);
	ktap_result(waited && recovered && is_sound(),
		    "CPU %d: enabled too early, it waits for room", cpu);
}

/* Such an event is never switched, so only the tick can start it again. */
static void test_full_cpu_event(void)
{
	struct pt_trace trace;
	bool waited, recovered;
	uint64_t end;

	pt_trace_map(&trace, event_open(&scene.attr, ANY_TASK, 0), USUAL_SIZE, PT_STREAM);
	pt_audit_begin(&trace);
	pt_trace_enable(&trace);
	pt_work(2 * USUAL_SIZE);
	pt_trace_enable(&trace);
	waited = !pt_work(2 * USUAL_SIZE);
	pt_trace_drain(&trace);
	end = machine_get("all.instructions", 0) + SEVERAL_TICKS;
	do {
		recovered = pt_is_traced();
	} while (!recovered && machine_get("all.instructions", 0) < end);
	pt_trace_finish(&trace);
	pt_trace_close(&trace);
	pt_audit_end();

	ktap_result(waited && recovered && pt_audit_sound(&trace, 0) && restarts_with_psb(&trace),
		    "so does a CPU's event");
	pt_trace_free(&trace);
}

static void stream_with_skid(unsigned int skid)
{
	machine_set("pmi.skid", 0, skid);
	pt_scene_stream(&scene);
	machine_set("pmi.skid", 0, 0);
}

static void test_skid(void)
{
	stream_with_skid(SHORT_SKID);
	ktap_result(pt_audit_complete(&scene.trace, 0), "a PMI with some skid loses nothing");
	stream_with_skid(LONG_SKID);
	ktap_result(scene.stops && is_sound(), "a PMI that comes after STOP flags the loss");
}

static void spin_until_pmi(uint64_t delivered, unsigned int skid)
{
	uint64_t end = machine_get("all.instructions", 0) + skid;

	while (machine_get("pmi.count", 0) == delivered &&
	       machine_get("all.instructions", 0) < end)
		;
}

/* An NMI that nobody claims fails the run, and leaves the next PMI masked. */
static void test_pmi_after_close(unsigned int skid)
{
	uint64_t raised = machine_get("pt.pmis", 0), delivered;
	bool pending, sound;

	spin_until_pmi(machine_get("pmi.count", 0), LONG_SKID);
	delivered = machine_get("pmi.count", 0);
	machine_set("pmi.skid", 0, skid);
	pt_scene_begin(&scene, PT_STREAM);
	while (machine_get("pt.pmis", 0) == raised && pt_work(64))
		;
	pt_trace_disable(&scene.trace);
	pending = machine_get("pmi.count", 0) == delivered;
	pt_scene_end(&scene);
	spin_until_pmi(delivered, skid);
	machine_set("pmi.skid", 0, 0);

	sound = is_sound();
	ktap_result(pending && machine_get("pmi.count", 0) > delivered && sound &&
		    pt_traces_well(&scene.attr),
		    "a PMI that is %u instructions late outlives its event", skid);
}

static void test_error(enum pt_mode mode)
{
	const struct pt_trace *trace = &scene.trace;
	bool lost, resumed;

	pt_scene_begin(&scene, mode);
	pt_work(PT_PAGE / 2);
	machine_set("pt.error", 0, 1);
	lost = !pt_work(64);
	usleep(100);
	if (mode == PT_STREAM)
		pt_trace_enable(&scene.trace);
	resumed = pt_work(PT_PAGE / 2);
	pt_scene_end(&scene);

	ktap_result(lost && resumed &&
		    (mode == PT_STREAM ? is_sound() : pt_audit_sound(trace, 0)),
		    "an operational error in a %s is flagged, and tracing goes on",
		    mode == PT_STREAM ? "stream" : "snapshot");
}

/* perf enables the event whenever it has read new bytes, and only then. */
static void read_like_perf(struct pt_trace *trace)
{
	if (__atomic_load_n(&trace->page->aux_head, __ATOMIC_ACQUIRE) == trace->page->aux_tail)
		return;
	trace->page->aux_tail = trace->page->aux_head;
	pt_trace_enable(trace);
}

static void test_error_before_output(void)
{
	bool lost, resumed;

	pt_scene_begin(&scene, PT_STREAM);
	pt_trace_disable(&scene.trace);
	pt_trace_drain(&scene.trace);
	machine_set("pt.error", 0, 1);
	pt_trace_enable(&scene.trace);
	lost = !pt_work(64);
	usleep(100);
	read_like_perf(&scene.trace);
	resumed = pt_work(64);
	pt_scene_end(&scene);

	ktap_result(lost && resumed && is_sound(),
		    "an error with no new bytes is flagged, and does not end the trace");
}

static void *read_eagerly(void *stop)
{
	cpu_pin(1);
	while (!*(atomic_bool *)stop)
		read_like_perf(&scene.trace);
	return NULL;
}

/* It answers each loss while the PMI that reports it is still being handled. */
static void test_eager_reader(void)
{
	atomic_bool stop = false;
	pthread_t reader;
	uint64_t head;

	scene.size = PT_PAGE;
	pt_scene_begin(&scene, PT_STREAM);
	errno = pthread_create(&reader, NULL, read_eagerly, &stop);
	if (errno)
		ktap_bail("starting a thread: %m");
	usleep(1000 * slowdown());
	pt_work(100 * PT_PAGE * slowdown());
	stop = true;
	pthread_join(reader, NULL);
	head = scene.trace.page->aux_head;
	pt_trace_close(&scene.trace);
	pt_audit_end();

	if (!ktap_result(head >= 20 * PT_PAGE, "a reader on another CPU can restart it at once"))
		ktap_diag("the trace ended after %lu bytes", head);
}

static void take_random_step(struct pt_trace *trace)
{
	switch (rand() % 8) {
	case 0:
		pt_trace_read(trace, rand() % trace->aux_size);
		break;
	case 1:
		pt_trace_drain(trace);
		break;
	case 2:
		pt_trace_enable(trace);
		break;
	case 3:
		cpu_pin(rand() % PT_NR_CPUS);
		break;
	case 4:
		machine_set("pmi.skid", MACHINE_ALL_CPUS, rand() % (1 << rand() % 16));
		break;
	default:
		pt_work(rand() % (trace->aux_size / 2));
	}
}

static void test_random_reader(size_t size)
{
	srand(size);
	scene.size = size;
	pt_scene_begin(&scene, PT_STREAM);
	for (int step = 0; step < RANDOM_STEPS; step++)
		take_random_step(&scene.trace);
	pt_scene_end(&scene);
	machine_set("pmi.skid", MACHINE_ALL_CPUS, 0);
	cpu_pin(0);

	ktap_result(is_sound() && scene.trace.truncated && scene.trace.size > 2 * size,
		    "%zu KiB: an erratic reader on two CPUs is told of each loss", size / KIB);
}

/* The fence is the judge. */
static void test_wrong_tail(void)
{
	static const int64_t errors[] = { 1, -1, PT_PAGE, -USUAL_SIZE, INT64_MIN };
	struct pt_trace *trace = &scene.trace;

	scene.size = USUAL_SIZE;
	pt_scene_begin(&scene, PT_STREAM);
	for (size_t i = 0; i < sizeof(errors) / sizeof(*errors); i++) {
		pt_trace_disable(trace);
		trace->page->aux_tail = trace->page->aux_head + errors[i];
		pt_trace_enable(trace);
		pt_work(2 * USUAL_SIZE);
	}
	pt_trace_close(trace);
	pt_audit_end();
	ktap_result(pt_traces_well(&scene.attr), "a reader's wrong tail harms nobody else");
}

static void test_usual(void)
{
	test_size(PT_PAGE);
	test_size(2 * PT_PAGE);
	test_size(LOSSLESS_SIZE);
	test_size(256 * KIB);

	scene.size = USUAL_SIZE;
	test_short_snapshot();
	test_full_buffer(0);
	test_full_buffer(1);
	test_full_cpu_event();
	test_skid();
	test_pmi_after_close(20000 * slowdown());
	test_pmi_after_close(500000);
	test_pmi_after_close(3000000);
	test_error(PT_STREAM);
	test_error(PT_SNAPSHOT);
	test_error_before_output();
	test_eager_reader();
	test_random_reader(PT_PAGE);
	test_random_reader(USUAL_SIZE);
	test_wrong_tail();
}

static void test_large(void)
{
	test_size(MAX_CONTIGUOUS);
	test_many_tables();
	test_size(64 * MIB);
}

int main(int argc, char **argv)
{
	bool large = false;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "large"))
			large = true;
		else if (!strcmp(argv[i], "single-entry"))
			single_entry = true;
		else
			ktap_bail("usage: buffers [large] [single-entry]");
	}

	pt_setup();
	if (single_entry)
		pt_cpu_make_single_entry(MACHINE_ALL_CPUS);
	pmuext_load_feature("intel_pt");
	scene.attr = pt_attr(pt_our_pmu());

	if (large)
		test_large();
	else
		test_usual();
	ktap_finish();
}
