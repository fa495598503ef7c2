/* SPDX-License-Identifier: GPL-2.0 */
/* Why a guest loses PEBS, and what to do about it. */
#ifndef TOOLS_GUEST_CAUSE_H
#define TOOLS_GUEST_CAUSE_H

#include <stdbool.h>

#include "advice.h"

/* What else was so while a VM was measured, as bits. */
enum guest_clue {
	GUEST_OBSERVE_MODE	= 1 << 0,
	GUEST_YIELDED_TO_PINNED	= 1 << 1,
	GUEST_YIELDED_A_TURN	= 1 << 2,
};

struct guest_explanation {
	/* The PMU's event is lost_CAUSE_ns. */
	const char *cause;
	/* It holds given this clue; with none, if no earlier one for the cause does. */
	enum guest_clue clue;
	/* A few words that follow "lost to". */
	const char *label;
	struct advice advice;
	/* Whether the remedy needs the CPUs on which the loss occurs. */
	bool needs_cpus;
};

/* Ends with one that has no cause, for those of a newer module. */
extern const struct guest_explanation guest_explanations[];

/* Which of those hold, as bits by their index.  There is at least one. */
unsigned long guest_explain(const char *cause, unsigned int clues);

bool guest_cause_needs_cpus(const char *cause);

#endif
