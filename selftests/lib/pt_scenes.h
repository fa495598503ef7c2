/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the built-in driver and ours are both put through.  Each scene traces the
 * caller, who is pinned, inside a fence, and closes its event.  The trace and the
 * audit are left to be judged.
 */
#ifndef SELFTESTS_PT_SCENES_H
#define SELFTESTS_PT_SCENES_H

#include "pt_audit.h"

struct pt_scene {
	struct perf_event_attr attr;
	size_t size;
	struct pt_trace trace;

	/* What the model saw meanwhile. */
	uint64_t pmis;
	uint64_t stops;
	uint64_t ctl;
};

/* For scenes of the caller's own. */
void pt_scene_begin(struct pt_scene *scene, enum pt_mode mode);
void pt_scene_end(struct pt_scene *scene);

/* A reader keeps up for three times round the buffer, and restarts at a loss. */
void pt_scene_stream(struct pt_scene *scene);
/* There is twice as much trace as room, and nobody reads until the end. */
void pt_scene_overflow(struct pt_scene *scene);
/* @bytes of trace, with a context switch half way. */
void pt_scene_snapshot(struct pt_scene *scene, size_t bytes);

#endif
