/* SPDX-License-Identifier: GPL-2.0 */
/* From the packets of a trace to the functions that it went through. */
#ifndef TOOLS_FLIGHT_WALK_H
#define TOOLS_FLIGHT_WALK_H

#include "flight_ipt.h"
#include "flight_map.h"

/* A call that has not returned.  It never changes, so each step keeps its own. */
struct flight_frame {
	/* Some address in the function. */
	uint64_t address;
	/* 0 if the call was not seen.  @caller then only did come before. */
	uint64_t return_address;
	const struct flight_frame *caller;
	unsigned int depth;
};

enum flight_step_kind {
	/* These have @from and @to. */
	STEP_CALL,
	STEP_RETURN,
	STEP_JUMP,
	STEP_INTERRUPT,
	/* These have only @to: the trace begins there, takes up again, or ends in the fault. */
	STEP_BEGIN,
	STEP_GAP,
	STEP_FAULT,
	/* These have neither. */
	STEP_USER,
	STEP_GUEST,
	STEP_STOP,
	STEP_LOST,
};

struct flight_step {
	enum flight_step_kind kind;
	uint64_t from, to;
	/* That of @to, or NULL. */
	const struct flight_frame *frame;
	/* For STEP_LOST. */
	const char *why;
};

struct flight_flow {
	struct flight_step *steps;
	size_t nr_steps;
};

/* With @fault, it is that CPU's trace, and ends with STEP_FAULT unless its end is lost. */
struct flight_flow flight_walk(const struct flight_map *map, struct flight_packets packets,
			       const struct flight_dump *fault);

#endif
