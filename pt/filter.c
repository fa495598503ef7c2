// SPDX-License-Identifier: GPL-2.0
/* Address filters. */
#include "cpus.h"
#include "event.h"
#include "filter.h"
#include "rejection.h"

/* Under a perf context's mutex. */
int pt_filters_validate(struct list_head *filters)
{
	unsigned int count = 0, limit = pt_cpus_cap(PT_CAP_NUM_ADDRESS_RANGES);
	struct perf_addr_filter *filter;

	list_for_each_entry(filter, filters, entry) {
		if (filter->action == PERF_ADDR_FILTER_ACTION_START)
			return pt_reject(-EOPNOTSUPP,
				"filter=start: not supported; allowed: filter,stop");
		if (!filter->size)
			return pt_reject(-EOPNOTSUPP,
				"filter_size=0: not a range; allowed: 1 or more");
		count++;
	}

	if (count > limit)
		return pt_reject(-EOPNOTSUPP,
				 "filters=%u: too many ranges; allowed: up to %u",
				 count, limit);
	return 0;
}

/* Under the lock of the filter list, while the event is not tracing. */
void pt_filters_sync(struct perf_event *event)
{
	struct pt_event *settings = to_pt_event(event);
	struct perf_addr_filter *filter;
	unsigned int i = 0;

	settings->ctl = settings->claim->ctl;
	settings->has_stop_range = false;

	list_for_each_entry(filter, &perf_event_addr_filters(event)->list, entry) {
		const struct perf_addr_filter_range *at = &event->addr_filter_ranges[i];
		bool stops = filter->action == PERF_ADDR_FILTER_ACTION_STOP;
		bool unmapped = filter->path.dentry && !at->start;

		settings->ranges[i] = pt_range_clamp(at->start, unmapped ? 0 : at->size,
						     boot_cpu_data.x86_virt_bits);
		settings->ctl |= pt_range_ctl(i, stops ? PT_RANGE_STOP : PT_RANGE_FILTER);
		settings->has_stop_range |= stops;
		i++;
	}
	settings->nr_ranges = i;
}
