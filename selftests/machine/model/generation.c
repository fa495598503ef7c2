// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "generation.h"
#include "value.h"

#define MAX_STEPPING	0xf

struct generation generation = {
	/* Ice Lake. */
	.signature = 0x606a6,
	.perfmon_version = 5,
	.architectural_events = 8,
	.nr_general = NR_GENERAL,
	.nr_fixed = NR_FIXED,
	.adaptive = true,
	.pebs_counters = ALL_COUNTERS,
};

static const struct generation skylake = {
	.signature = 0x50650,
	.perfmon_version = 4,
	.architectural_events = 7,
	.nr_general = 4,
	.nr_fixed = 3,
	.any_thread = true,
	.pebs_counters = GENMASK(3, 0),
	.pebs_latency_bits = GENMASK(35, 32),
};

u64 generation_counters(void)
{
	return (BIT(generation.nr_general) - 1) |
	       (BIT(generation.nr_fixed) - 1) << FIRST_FIXED;
}

/* Cascade Lake is the same model, from stepping 5 on. */
static int become_skylake(struct cpu *cpu, size_t unused, u64 stepping)
{
	if (stepping > MAX_STEPPING)
		return -EINVAL;

	generation = skylake;
	generation.signature |= stepping;
	return 0;
}

static int set_general_counters(struct cpu *cpu, size_t unused, u64 count)
{
	if (count > NR_GENERAL)
		return -EINVAL;

	generation.nr_general = count;
	return 0;
}

VALUE_TABLE = {
	GLOBAL_ACTION("cpu.skylake", become_skylake),
	GLOBAL_ACTION("pmu.general_counters", set_general_counters),
};
