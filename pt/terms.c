// SPDX-License-Identifier: GPL-2.0
/* The terms that the built-in driver does not have. */
#include <linux/perf_event.h>

#include "compat/compat.h"
#include "cr3.h"
#include "lossless.h"
#include "rejection.h"
#include "terms.h"

#define RESERVED_IN_CONFIG1	GENMASK_ULL(PT_CR3_PID_SHIFT - 1, PT_PSB_ON_START_BIT + 1)

int pt_terms_get(struct pt_terms *terms, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool by_cr3 = attr->config2 || attr->config1 >> PT_CR3_PID_SHIFT;

	if (attr->config1 & RESERVED_IN_CONFIG1)
		return pt_reject(-EINVAL,
				 "config1=other: reserved; allowed: lossless,psb_on_start,cr3_pid");
	if (pmuext_later_configs(attr))
		return pt_reject(-EINVAL, PMUEXT_LATER_CONFIGS "=nonzero: reserved; allowed: 0");

	terms->any = attr->config1 || attr->config2;
	terms->lossless = attr->config1 & BIT_ULL(PT_LOSSLESS_BIT);
	terms->psb_on_start = attr->config1 & BIT_ULL(PT_PSB_ON_START_BIT);

	/* One is for tasks and the other for CPUs. */
	if (terms->lossless && by_cr3)
		return pt_reject(-EINVAL, "lossless=1: not with cr3; allowed: 0");
	if (terms->lossless)
		return pt_lossless_get(terms, event);
	return by_cr3 ? pt_cr3_get(terms, event) : 0;
}

void pt_terms_put(const struct pt_terms *terms, struct perf_event *event)
{
	if (terms->lossless)
		pt_lossless_put(terms, event);
	if (terms->cr3)
		pt_cr3_put(terms);
}
