// SPDX-License-Identifier: GPL-2.0
/* What a CPU, or a set of CPUs, can trace. */
#include <linux/bitops.h>
#include <linux/bits.h>
#include <asm/msr-index.h>

#include "caps.h"
#include "config.h"

enum { EAX, EBX, ECX };

/**
 * struct cap_source - where CPUID has a capability
 * @name: its file
 * @subleaf: of PT_CPUID_LEAF
 * @reg: the register
 * @mask: the bits of that
 * @chief: the bit of RTIT_CTL that it stands for, if any
 * @switches: other bits that come with that one
 */
struct cap_source {
	const char *name;
	u8 subleaf;
	u8 reg;
	u32 mask;
	u64 chief;
	u64 switches;
};

static const struct cap_source sources[PT_NR_CAPS] = {
	[PT_CAP_MAX_SUBLEAF] = { "max_subleaf", 0, EAX, 0xffffffff },
	[PT_CAP_CR3_FILTERING] = { "cr3_filtering", 0, EBX, 0x1, RTIT_CTL_CR3EN },
	[PT_CAP_PSB_CYC] = { "psb_cyc", 0, EBX, 0x2, RTIT_CTL_CYCLEACC },
	[PT_CAP_IP_FILTERING] = { "ip_filtering", 0, EBX, 0x4 },
	[PT_CAP_MTC] = { "mtc", 0, EBX, 0x8, RTIT_CTL_MTC_EN },
	[PT_CAP_PTWRITE] = {
		"ptwrite", 0, EBX, 0x10, RTIT_CTL_PTW_EN, RTIT_CTL_FUP_ON_PTW
	},
	[PT_CAP_POWER_EVENT_TRACE] = {
		"power_event_trace", 0, EBX, 0x20, RTIT_CTL_PWR_EVT_EN
	},
	[PT_CAP_EVENT_TRACE] = { "event_trace", 0, EBX, 0x80, RTIT_CTL_EVENT_EN },
	[PT_CAP_TNT_DISABLE] = { "tnt_disable", 0, EBX, 0x100, RTIT_CTL_NOTNT },
	[PT_CAP_TOPA_OUTPUT] = { "topa_output", 0, ECX, 0x1, RTIT_CTL_TOPA },
	[PT_CAP_TOPA_MULTIPLE_ENTRIES] = { "topa_multiple_entries", 0, ECX, 0x2 },
	[PT_CAP_SINGLE_RANGE_OUTPUT] = { "single_range_output", 0, ECX, 0x4 },
	[PT_CAP_OUTPUT_SUBSYS] = { "output_subsys", 0, ECX, 0x8 },
	[PT_CAP_PAYLOADS_LIP] = { "payloads_lip", 0, ECX, 0x80000000 },
	[PT_CAP_NUM_ADDRESS_RANGES] = { "num_address_ranges", 1, EAX, 0x7 },
	[PT_CAP_MTC_PERIODS] = { "mtc_periods", 1, EAX, 0xffff0000 },
	[PT_CAP_CYCLE_THRESHOLDS] = { "cycle_thresholds", 1, EBX, 0xffff },
	[PT_CAP_PSB_PERIODS] = { "psb_periods", 1, EBX, 0xffff0000 },
};

/* Every CPU with Processor Trace claims these. */
#define BASIC_SWITCHES	(RTIT_CTL_OS | RTIT_CTL_USR | RTIT_CTL_TSC_EN | \
			 RTIT_CTL_DISRETC | RTIT_CTL_BRANCH_EN)

const char *pt_cap_name(enum pt_cap cap)
{
	return sources[cap].name;
}

/* Leave no capability that is useless for the lack of another. */
static void drop_orphans(struct pt_caps *caps)
{
	u32 *value = caps->value;
	unsigned int cap;

	if (!value[PT_CAP_MTC_PERIODS])
		caps->switches &= ~RTIT_CTL_MTC_EN;

	for (cap = 0; cap < PT_NR_CAPS; cap++) {
		if (sources[cap].chief & ~caps->switches) {
			value[cap] = 0;
			caps->switches &= ~sources[cap].switches;
		}
	}

	if (!value[PT_CAP_MTC])
		value[PT_CAP_MTC_PERIODS] = 0;
	if (!value[PT_CAP_IP_FILTERING] || !value[PT_CAP_NUM_ADDRESS_RANGES]) {
		value[PT_CAP_IP_FILTERING] = 0;
		value[PT_CAP_NUM_ADDRESS_RANGES] = 0;
	}
}

void pt_caps_from_cpuid(struct pt_caps *caps, const struct pt_cpuid *cpuid)
{
	u32 *value = caps->value;
	unsigned int cap;

	*caps = (struct pt_caps){ .switches = BASIC_SWITCHES };
	for (cap = 0; cap < PT_NR_CAPS; cap++) {
		const struct cap_source *source = &sources[cap];
		u32 word = cpuid->subleaf[source->subleaf][source->reg];

		if (source->subleaf > value[PT_CAP_MAX_SUBLEAF])
			continue;
		value[cap] = (word & source->mask) >> __ffs64(source->mask);
		if (value[cap])
			caps->switches |= source->chief | source->switches;
	}

	if (value[PT_CAP_NUM_ADDRESS_RANGES] > PT_MAX_RANGES)
		value[PT_CAP_NUM_ADDRESS_RANGES] = PT_MAX_RANGES;
	if (!value[PT_CAP_PSB_CYC]) {
		value[PT_CAP_CYCLE_THRESHOLDS] = 0;
		value[PT_CAP_PSB_PERIODS] = 0;
	}
	drop_orphans(caps);
}

/* Some faults come only with TraceEn, so each trial adds to a working @base. */
struct prober {
	bool (*accepts)(u64 ctl);
	u64 base;
};

static bool works(const struct prober *prober, u64 bits)
{
	return prober->accepts(prober->base | bits);
}

/* Try each value in @bitmap in the field at @shift, beside the bits of @with. */
static void probe_values(const struct prober *prober, u32 *bitmap,
			 unsigned int shift, u64 with)
{
	u64 value;

	for (value = 0; value < PT_FIELD_VALUES; value++) {
		if (*bitmap & BIT_ULL(value) && !works(prober, with | value << shift))
			*bitmap &= ~BIT_ULL(value);
	}
}

static void probe_switches(const struct prober *prober, u64 *switches)
{
	/* MTCEn is tried with its periods, of which 0 need not be one. */
	u64 left = *switches & ~RTIT_CTL_MTC_EN;

	for (; left; left &= left - 1) {
		u64 bit = BIT_ULL(__ffs64(left));
		u64 with = bit == RTIT_CTL_FUP_ON_PTW ? RTIT_CTL_PTW_EN : 0;

		if (!works(prober, bit | with))
			*switches &= ~bit;
	}
}

static u32 probe_ranges(const struct prober *prober, u32 claimed)
{
	u32 range = 0;

	while (range < claimed &&
	       works(prober, pt_range_ctl(range, PT_RANGE_FILTER)) &&
	       works(prober, pt_range_ctl(range, PT_RANGE_STOP)))
		range++;
	return range;
}

void pt_caps_probe(struct pt_caps *caps, bool (*accepts)(u64 ctl))
{
	struct prober prober = { accepts, RTIT_CTL_TRACEEN | RTIT_CTL_TOPA };
	u32 *value = caps->value;

	/* Broadwell's erratum BDM106. */
	caps->needs_branch = !works(&prober, 0);
	if (caps->needs_branch)
		prober.base |= RTIT_CTL_BRANCH_EN;

	probe_switches(&prober, &caps->switches);
	probe_values(&prober, &value[PT_CAP_MTC_PERIODS],
		     RTIT_CTL_MTC_RANGE_OFFSET, RTIT_CTL_MTC_EN);
	probe_values(&prober, &value[PT_CAP_CYCLE_THRESHOLDS],
		     RTIT_CTL_CYC_THRESH_OFFSET, caps->switches & RTIT_CTL_CYCLEACC);
	probe_values(&prober, &value[PT_CAP_PSB_PERIODS],
		     RTIT_CTL_PSB_FREQ_OFFSET, 0);
	value[PT_CAP_NUM_ADDRESS_RANGES] =
		probe_ranges(&prober, value[PT_CAP_NUM_ADDRESS_RANGES]);
	drop_orphans(caps);
}

void pt_caps_intersect(struct pt_caps *caps, const struct pt_caps *other)
{
	unsigned int cap;

	for (cap = 0; cap < PT_NR_CAPS; cap++) {
		if (cap != PT_CAP_MAX_SUBLEAF && cap != PT_CAP_NUM_ADDRESS_RANGES)
			caps->value[cap] &= other->value[cap];
		else if (caps->value[cap] > other->value[cap])
			caps->value[cap] = other->value[cap];
	}
	caps->switches &= other->switches;
	caps->needs_branch |= other->needs_branch;
	drop_orphans(caps);
}
