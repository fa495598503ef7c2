/* SPDX-License-Identifier: GPL-2.0 */
/* The terms that the built-in driver does not have. */
#ifndef PMUEXT_PT_TERMS_H
#define PMUEXT_PT_TERMS_H

#include <linux/bits.h>
#include <linux/types.h>

/* In attr.config1. All of config2 is the term cr3. */
#define PT_LOSSLESS_BIT		0
#define PT_PSB_ON_START_BIT	1
#define PT_CR3_PID_SHIFT	32

struct cred;
struct mm_struct;
struct perf_event;
struct user_namespace;

/**
 * struct pt_terms - fixed at open. An inherited event copies them, and its parent
 *	holds what they refer to.
 * @any: whether any is set, so that other events pay for one test alone
 * @lossless: the traced thread waits for room
 * @psb_on_start: each piece of trace begins with a sync point
 * @opener: with @lossless, who opened it
 * @realm: the task's user namespace if they have CAP_KILL there, or NULL
 * @cr3: RTIT_CR3_MATCH, or 0
 * @mm: whose that is. It keeps the page from becoming another process's.
 */
struct pt_terms {
	bool any;
	bool lossless;
	bool psb_on_start;
	const struct cred *opener;
	struct user_namespace *realm;
	u64 cr3;
	struct mm_struct *mm;
};

/* For a new event, on zeroed @terms. A refusal is recorded, and leaves nothing to put. */
int pt_terms_get(struct pt_terms *terms, struct perf_event *event);
/* Also under a perf context's mutex. */
void pt_terms_put(const struct pt_terms *terms, struct perf_event *event);

#endif /* PMUEXT_PT_TERMS_H */
