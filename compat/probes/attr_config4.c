// SPDX-License-Identifier: GPL-2.0
/* Does an event have a fifth configuration word? */
#include <linux/stddef.h>
#include <uapi/linux/perf_event.h>

const size_t probe = offsetof(struct perf_event_attr, config4);
