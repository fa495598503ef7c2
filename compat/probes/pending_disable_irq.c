// SPDX-License-Identifier: GPL-2.0
/* Is an event disabled by an irq_work of its own, apart from its wake-up? */
#include <linux/perf_event.h>

const size_t probe = offsetof(struct perf_event, pending_disable_irq);
