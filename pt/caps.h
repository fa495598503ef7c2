/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU, or a set of CPUs, can trace. This also compiles in user space. */
#ifndef PMUEXT_PT_CAPS_H
#define PMUEXT_PT_CAPS_H

#include <linux/types.h>

#define PT_CPUID_LEAF		0x14
#define PT_MAX_RANGES		4

/* The files in caps/. */
enum pt_cap {
	PT_CAP_MAX_SUBLEAF,
	PT_CAP_CR3_FILTERING,
	PT_CAP_PSB_CYC,
	PT_CAP_IP_FILTERING,
	PT_CAP_MTC,
	PT_CAP_PTWRITE,
	PT_CAP_POWER_EVENT_TRACE,
	PT_CAP_EVENT_TRACE,
	PT_CAP_TNT_DISABLE,
	PT_CAP_TOPA_OUTPUT,
	PT_CAP_TOPA_MULTIPLE_ENTRIES,
	PT_CAP_SINGLE_RANGE_OUTPUT,
	PT_CAP_OUTPUT_SUBSYS,
	PT_CAP_PAYLOADS_LIP,
	PT_CAP_NUM_ADDRESS_RANGES,
	PT_CAP_MTC_PERIODS,
	PT_CAP_CYCLE_THRESHOLDS,
	PT_CAP_PSB_PERIODS,
	PT_NR_CAPS
};

/* EAX to EDX of the first two subleaves. */
struct pt_cpuid {
	u32 subleaf[2][4];
};

/**
 * struct pt_caps - what may be asked of the hardware
 * @value: by enum pt_cap
 * @switches: the one-bit fields of RTIT_CTL that may be set
 * @needs_branch: whether tracing without BranchEn faults
 */
struct pt_caps {
	u32 value[PT_NR_CAPS];
	u64 switches;
	bool needs_branch;
};

const char *pt_cap_name(enum pt_cap cap);
void pt_caps_from_cpuid(struct pt_caps *caps, const struct pt_cpuid *cpuid);

/*
 * Drop what RTIT_CTL refuses from @caps, which has ToPA output. @accepts is
 * always asked with TraceEn set, and about nothing that @caps lacks.
 */
void pt_caps_probe(struct pt_caps *caps, bool (*accepts)(u64 ctl));

/* Leave in @caps what @other can do too. */
void pt_caps_intersect(struct pt_caps *caps, const struct pt_caps *other);

#endif /* PMUEXT_PT_CAPS_H */
