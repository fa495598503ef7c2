/* SPDX-License-Identifier: GPL-2.0 */
/* Intel Processor Trace. */
#ifndef MODEL_PT_H
#define MODEL_PT_H

#include "flow.h"

#define CTL_TRACE		BIT(0)
#define CTL_CYC			BIT(1)
#define CTL_KERNEL		BIT(2)
#define CTL_USER		BIT(3)
#define CTL_POWER		BIT(4)
#define CTL_FUP_ON_PTW		BIT(5)
#define CTL_CR3			BIT(7)
#define CTL_TOPA		BIT(8)
#define CTL_MTC			BIT(9)
#define CTL_TSC			BIT(10)
#define CTL_FULL_RETURNS	BIT(11)
#define CTL_PTW			BIT(12)
#define CTL_BRANCH		BIT(13)
#define CTL_EVENT		BIT(31)
#define CTL_NO_TNT		BIT(55)
#define CTL_MTC_PERIOD(ctl)	FIELD(ctl, 17, 14)
#define CTL_CYC_THRESHOLD(ctl)	FIELD(ctl, 22, 19)
#define CTL_PSB_PERIOD(ctl)	FIELD(ctl, 27, 24)
#define CTL_RANGE_USE(ctl, n)	FIELD(ctl, 35 + 4 * (n), 32 + 4 * (n))

#define STATUS_ERROR		BIT(4)
#define STATUS_STOPPED		BIT(5)

/* Leaf 0x14, in EBX and then ECX. */
#define HAS_CR3			BIT(0)
#define HAS_PSB_CYC		BIT(1)
#define HAS_RANGES		BIT(2)
#define HAS_MTC			BIT(3)
#define HAS_TOPA		BIT(0)
#define HAS_MANY_ENTRIES	BIT(1)
#define HAS_SINGLE_RANGE	BIT(2)

#define PHYSICAL_BITS		40
#define NR_RANGES		4
#define MAX_CALL_DEPTH		64

enum range_use {
	RANGE_UNUSED,
	RANGE_FILTER,
	RANGE_STOP,
};

/* The stretch of memory that output is going to. */
struct pt_region {
	u64 address;
	u64 size;
	bool interrupts;
	bool stops;
};

/* What the packets so far have told a decoder. */
struct pt_encoder {
	u64 last_ip;
	bool has_last_ip;
	u8 tnt;
	u8 tnt_count;
	u64 cycles;
	u64 mtc_periods;
};

struct pt_flow {
	/* The processor has seen TraceEn go on, and has not stopped since. */
	bool triggered;
	bool in_context;
	bool in_filter;
	bool packets;
	u8 mode;
	u64 paging;
	u64 returns[MAX_CALL_DEPTH];
	u32 top;
	u32 depth;
};

struct pt {
	u64 ctl;
	u64 status;
	u64 bytes_since_psb;
	u64 output_base;
	u64 output_mask;
	u64 cr3_match;
	u64 range_limits[2 * NR_RANGES];

	struct pt_region region;
	struct pt_encoder encoder;
	struct pt_flow flow;

	/* From here on, things outlast a reset. */
	struct {
		u64 ebx, ecx, eax1, ebx1;
	} cpuid;
	struct {
		u64 bits, mtc, cyc, psb;
	} refuse;
	u64 needs_branch;
	u64 no_vmx;
	u64 padding;

	u64 bytes;
	u64 enables;
	u64 stops;
	u64 pmis;
	u64 faults;
	u64 msr_reads;
	u64 msr_writes;
};

static inline bool pt_may_output(const struct pt *pt)
{
	return !(pt->status & (STATUS_ERROR | STATUS_STOPPED));
}

/* pt_msr.c */
void pt_init(struct pt *pt);
void pt_reset(struct pt *pt);
void pt_cpuid(const struct pt *pt, u32 subleaf, struct cpuid_regs *regs);

/* pt_flow.c: called for each step and each interruption while TraceEn is set. */
void pt_advance(struct cpu *cpu, const struct transfer *transfer);

/* pt_output.c */
void pt_output_begin(struct cpu *cpu);
void pt_output(struct cpu *cpu, const void *data, size_t size);

/* pt_audit.c */
void pt_audit_table(struct cpu *cpu, u64 address);
void pt_audit_output(struct cpu *cpu, u64 address, const void *data, size_t size);
void pt_check_exit(struct cpu *cpu);

#endif /* MODEL_PT_H */
