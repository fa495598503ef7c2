/* SPDX-License-Identifier: GPL-2.0 */
/* Address filters: the PMU's callbacks. */
#ifndef PMUEXT_PT_FILTER_H
#define PMUEXT_PT_FILTER_H

#include <linux/perf_event.h>

int pt_filters_validate(struct list_head *filters);
void pt_filters_sync(struct perf_event *event);

#endif /* PMUEXT_PT_FILTER_H */
