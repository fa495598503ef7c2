/* SPDX-License-Identifier: GPL-2.0 */
/* The preconditions of PEBS for one process's guests, and how to meet them. */
#ifndef TOOLS_PINNED_CHECK_H
#define TOOLS_PINNED_CHECK_H

#include "pinned_module.h"

struct pinned_verdict {
	enum answer holds;
	/* What was found, which may quote outside text. */
	const char *detail;
	/* Both are NULL unless it fails.  Scripts match on the cause. */
	const char *cause;
	const char *remedy;
};

struct pinned_condition {
	/* Scripts match on this too. */
	const char *id;
	const char *label;
	struct pinned_verdict verdict;
};

struct pinned_check {
	struct pinned_module module;
	pid_t pid;
	const char *name;
	enum answer allowed;
	/* NULL unless it is known to be allowed. */
	const struct pinned_process *process;

	struct pinned_condition *conditions;
	size_t count;
	/* How many of them fail, and how many are unknown. */
	unsigned int failed, unknown;
	struct advice *advice;
};

/* @pid may be any thread's.  Exits if there is no such process. */
void pinned_check(struct pinned_check *check, pid_t pid);

#endif
