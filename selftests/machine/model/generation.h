/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the Intel servers that the model can be. */
#ifndef MODEL_GENERATION_H
#define MODEL_GENERATION_H

#include "types.h"

struct generation {
	u32 signature;
	u32 perfmon_version;
	u32 architectural_events;
	u32 nr_general;
	u32 nr_fixed;
	bool any_thread;
	/* PEBS has format 4 and the baseline bit, rather than format 3. */
	bool adaptive;
	/* Of PEBS_ENABLE: the bits that stand for counters, and the others. */
	u64 pebs_counters;
	u64 pebs_latency_bits;
};

extern struct generation generation;

/* The counters that exist, as bits of GLOBAL_CTRL. */
u64 generation_counters(void);

#endif /* MODEL_GENERATION_H */
