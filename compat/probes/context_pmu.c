// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

const size_t probe = offsetof(struct perf_event_context, pmu);
