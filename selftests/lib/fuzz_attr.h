/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_FUZZ_ATTR_H
#define SELFTESTS_FUZZ_ATTR_H

#include "event.h"

/* An event that is mostly right for its PMU.  Returns that PMU's place in the tally. */
unsigned int fuzz_attr(struct perf_event_attr *attr);
bool fuzz_is_trace(unsigned int pmu);

#endif
