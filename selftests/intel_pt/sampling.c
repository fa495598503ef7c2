// SPDX-License-Identifier: GPL-2.0
/* Other events of the group take samples of the trace, or pause and resume it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "module.h"
#include "pt_msr.h"
#include "pt_scenes.h"
#include "sysfs.h"

#define SIZE		(4 * PT_PAGE)
#define MAX_SAMPLES	64
/* In instructions or nanoseconds: a few pages of trace. */
#define COUNTER_PERIOD	20011
#define CLOCK_PERIOD	300000
#define TIP_PGD		0x01
#define PSB_START	"\x02\x82"
#define PSB_END		"\x02\x23"
#define MAX_SYNC_POINT	64

/* The word after aux_sample_size, which older headers call reserved. */
#define AUX_START_PAUSED	(1 << 0)
#define AUX_PAUSE		(1 << 1)
#define AUX_RESUME		(1 << 2)

struct sample {
	uint64_t size;
	uint8_t bytes[SIZE];
};

static struct pt_scene scene = { .size = SIZE };
static struct sample samples[MAX_SAMPLES];
static unsigned int nr_samples;

static void keep_sample(const void *body)
{
	const struct sample *sample = body;

	if (nr_samples < MAX_SAMPLES && sample->size <= SIZE)
		memcpy(&samples[nr_samples++], sample, sizeof(sample->size) + sample->size);
}

/* perf can leave a running group without its new sibling, or turn it off. */
static void restart_group(void)
{
	pt_trace_disable(&scene.trace);
	pt_trace_enable(&scene.trace);
}

static int open_sibling(const struct perf_event_attr *attr)
{
	int fd = event_try_open_in(attr, THIS_TASK, ANY_CPU, scene.trace.fd, 0);

	if (fd < 0)
		ktap_bail("a sibling of type %u: %s", attr->type, strerror(-fd));
	return fd;
}

/* Enough of them to go round the data buffer, once the trace has filled its own. */
static void take_samples(enum pt_mode mode, bool by_nmi, size_t size, unsigned int count)
{
	struct perf_event_attr attr = event_attr_raw(by_nmi ? EVENT_INSTRUCTIONS : 0);
	int fd;

	attr.type = by_nmi ? PERF_TYPE_RAW : PERF_TYPE_SOFTWARE;
	attr.sample_period = by_nmi ? COUNTER_PERIOD : CLOCK_PERIOD;
	attr.sample_type = PERF_SAMPLE_AUX;
	attr.aux_sample_size = size;
	attr.exclude_kernel = 1;
	attr.disabled = 1;

	nr_samples = 0;
	pt_scene_begin(&scene, mode);
	scene.trace.on_sample = keep_sample;
	if (mode == PT_SNAPSHOT)
		pt_work(SIZE);
	fd = open_sibling(&attr);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, scene.trace.fd) ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		ktap_bail("starting to sample: %m");
	restart_group();

	for (int i = 0; i < 1000 && nr_samples < count; i++) {
		pt_work(PT_PAGE / 8);
		pt_trace_drain(&scene.trace);
	}
	close(fd);
	pt_scene_end(&scene);
}

/* The interrupt that takes a sample is the last thing in it, unless a sync point fell due. */
static bool ends_with_interrupt(const uint8_t *bytes, size_t size)
{
	const uint8_t *end = bytes + size;

	if (!memcmp(end - 2, PSB_END, 2))
		end = memmem(end - MAX_SYNC_POINT, MAX_SYNC_POINT, PSB_START, 2);
	return end && end[-1] == TIP_PGD;
}

static bool samples_are_fresh(size_t size)
{
	size_t total, from = 0;
	const uint8_t *output = pt_audit_output(0, &total);

	for (unsigned int i = 0; i < nr_samples; i++) {
		const uint8_t *found = memmem(output + from, total - from, samples[i].bytes, size);

		if (samples[i].size != size || !found || !ends_with_interrupt(found, size)) {
			ktap_diag("sample %u, of %lu bytes, is %s", i, samples[i].size,
				  found ? "stale" : "not what was output");
			return false;
		}
		from = found - output + 1;
	}
	return true;
}

static void test_samples(bool by_nmi, size_t size, unsigned int count)
{
	take_samples(PT_SNAPSHOT, by_nmi, size, count);
	ktap_result(nr_samples >= count && samples_are_fresh(size) &&
		    pt_audit_complete(&scene.trace, 0),
		    "%s takes the newest %zu bytes, and the trace goes on",
		    by_nmi ? "a counter's NMI" : "a timer", size);
}

/* perf allows this, and warns if the driver gives it nothing. */
static void test_sample_of_stream(void)
{
	take_samples(PT_STREAM, true, 64, 4);
	ktap_result(nr_samples >= 4 && pt_audit_complete(&scene.trace, 0),
		    "an attempt to sample a stream does it no harm");
}

static struct perf_event_attr with_action(struct perf_event_attr attr, uint32_t action)
{
	memcpy((char *)&attr + offsetof(struct perf_event_attr, aux_sample_size) +
	       sizeof(attr.aux_sample_size), &action, sizeof(action));
	return attr;
}

static int act_on_syscall(const char *name, uint32_t action)
{
	struct perf_event_attr attr = event_attr_raw(0);
	char id[16];

	if (sysfs_read(id, sizeof(id), "/sys/kernel/tracing/events/syscalls/sys_enter_%s/id", name))
		ktap_bail("there is no tracepoint for %s()", name);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = strtoul(id, NULL, 10);
	attr.sample_period = 1;
	attr = with_action(attr, action);
	return open_sibling(&attr);
}

/* A kernel that knows the bit says that this PMU does not support it. */
static bool kernel_can_pause(void)
{
	struct perf_event_attr attr = event_attr_raw(PERF_COUNT_SW_DUMMY);

	attr.type = PERF_TYPE_SOFTWARE;
	attr = with_action(attr, AUX_START_PAUSED);
	return event_try_open(&attr, THIS_TASK, ANY_CPU) != -EINVAL;
}

static void test_pause(enum pt_mode mode)
{
	bool starts_paused, resumes = true, pauses = true;
	int pause, resume;

	/* It starts on one CPU, and first traces where it seems that another has. */
	cpu_pin(1);
	pt_scene_begin(&scene, mode);
	cpu_pin(0);
	pt_msr_write(0, MSR_PT_STATUS, PT_STATUS_BYTE_COUNT(100));
	pause = act_on_syscall("getppid", AUX_PAUSE);
	resume = act_on_syscall("getpgid", AUX_RESUME);
	restart_group();
	starts_paused = !pt_is_traced();

	for (int i = 0; i < 12; i++) {
		getpgid(0);
		resumes &= pt_work(SIZE / 8);
		getppid();
		pauses &= !pt_is_traced();
		/* It must also stay paused through a switch. */
		if (i % 2)
			usleep(100);
		pauses &= !pt_is_traced();
		pt_trace_drain(&scene.trace);
	}
	close(pause);
	close(resume);
	pt_scene_end(&scene);

	ktap_result(starts_paused && resumes && pauses && pt_audit_complete(&scene.trace, 0),
		    "a %s starts paused, resumes and pauses",
		    mode == PT_STREAM ? "stream" : "snapshot");
	if (mode == PT_STREAM)
		ktap_result(pt_trace_has_psb_at(&scene.trace, 0), "and it begins with a PSB");
}

int main(void)
{
	pt_setup();
	pmuext_load_feature("intel_pt");
	scene.attr = pt_attr(pt_our_pmu());

	test_samples(true, 1000, 16);
	test_samples(true, PT_PAGE + 8, 24);
	test_samples(true, SIZE, 8);
	test_samples(false, 1000, 8);
	test_sample_of_stream();

	scene.attr = with_action(scene.attr, AUX_START_PAUSED);
	if (kernel_can_pause()) {
		test_pause(PT_STREAM);
		test_pause(PT_SNAPSHOT);
	} else {
		ktap_result(event_try_open(&scene.attr, THIS_TASK, ANY_CPU) == -EINVAL,
			    "this kernel has no pause, and refuses it");
	}
	ktap_finish();
}
