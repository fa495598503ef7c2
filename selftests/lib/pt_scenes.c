// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <unistd.h>

#include "pt_scenes.h"

#define WRAPS		3
#define READS_PER_WRAP	8

void pt_scene_begin(struct pt_scene *scene, enum pt_mode mode)
{
	pt_trace_free(&scene->trace);
	pt_trace_open(&scene->trace, &scene->attr, scene->size, mode);
	scene->pmis = machine_get("pt.pmis", MACHINE_ALL_CPUS);
	scene->stops = machine_get("pt.stops", MACHINE_ALL_CPUS);
	pt_audit_begin(&scene->trace);
	pt_trace_enable(&scene->trace);
	scene->ctl = machine_get("pt.ctl", sched_getcpu());
}

void pt_scene_end(struct pt_scene *scene)
{
	pt_trace_finish(&scene->trace);
	pt_trace_close(&scene->trace);
	pt_audit_end();
	scene->pmis = machine_get("pt.pmis", MACHINE_ALL_CPUS) - scene->pmis;
	scene->stops = machine_get("pt.stops", MACHINE_ALL_CPUS) - scene->stops;
}

void pt_scene_stream(struct pt_scene *scene)
{
	struct pt_trace *trace = &scene->trace;
	unsigned int losses = 0;

	pt_scene_begin(scene, PT_STREAM);
	/* The limit is for a driver that has stalled. */
	for (int i = 0; i < 4 * WRAPS * READS_PER_WRAP; i++) {
		pt_work(scene->size / READS_PER_WRAP);
		pt_trace_drain(trace);
		if (trace->size >= WRAPS * scene->size)
			break;
		if (trace->truncated == losses)
			continue;
		/* The built-in driver can leave the event on, with tracing off. */
		pt_trace_disable(trace);
		pt_trace_drain(trace);
		losses = trace->truncated;
		pt_trace_enable(trace);
	}
	pt_scene_end(scene);
}

void pt_scene_overflow(struct pt_scene *scene)
{
	pt_scene_begin(scene, PT_STREAM);
	pt_work(2 * scene->size);
	pt_scene_end(scene);
}

void pt_scene_snapshot(struct pt_scene *scene, size_t bytes)
{
	pt_scene_begin(scene, PT_SNAPSHOT);
	pt_work(bytes / 2);
	usleep(100);
	pt_work(bytes / 2);
	pt_scene_end(scene);
}
