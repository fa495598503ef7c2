// SPDX-License-Identifier: GPL-2.0
/* Processor Trace's CPUID leaf and registers, and what gives #GP. */
#include <string.h>

#include "msr.h"
#include "value.h"

#define MSR_OUTPUT_BASE		0x560
#define MSR_OUTPUT_MASK		0x561
#define MSR_CTL			0x570
#define MSR_STATUS		0x571
#define MSR_CR3_MATCH		0x572
#define MSR_RANGES		0x580
#define MSR_END			(MSR_RANGES + 2 * NR_RANGES)

#define CTL_ALWAYS		(CTL_TRACE | CTL_KERNEL | CTL_USER | CTL_TSC | \
				 CTL_FULL_RETURNS | CTL_BRANCH)
#define STATUS_READ_ONLY	GENMASK(2, 0)
#define STATUS_BYTE_COUNT	GENMASK(48, 32)

/* As Ice Lake server, but for PTWRITE, which the emulator cannot execute. */
void pt_init(struct pt *pt)
{
	pt->cpuid.ebx = HAS_CR3 | HAS_PSB_CYC | HAS_RANGES | HAS_MTC;
	pt->cpuid.ecx = HAS_TOPA | HAS_MANY_ENTRIES | HAS_SINGLE_RANGE;
	pt->cpuid.eax1 = 0x02490002;
	pt->cpuid.ebx1 = 0x003f1fff;
	pt_reset(pt);
}

void pt_reset(struct pt *pt)
{
	memset(pt, 0, offsetof(struct pt, cpuid));
	pt->output_mask = GENMASK(6, 0);
}

void pt_cpuid(const struct pt *pt, u32 subleaf, struct cpuid_regs *regs)
{
	*regs = (struct cpuid_regs){};
	if (subleaf == 0)
		*regs = (struct cpuid_regs){ 1, pt->cpuid.ebx, pt->cpuid.ecx };
	else if (subleaf == 1)
		*regs = (struct cpuid_regs){ pt->cpuid.eax1, pt->cpuid.ebx1 };
}

static u64 nr_ranges(const struct pt *pt)
{
	return pt->cpuid.ebx & HAS_RANGES ? min(FIELD(pt->cpuid.eax1, 2, 0), NR_RANGES) : 0;
}

static u64 valid_ctl_bits(const struct pt *pt)
{
	static const u64 bits_of_feature[] = {
		CTL_CR3,
		CTL_CYC | GENMASK(22, 19) | GENMASK(27, 24),
		0,
		CTL_MTC | GENMASK(17, 14),
		CTL_PTW | CTL_FUP_ON_PTW,
		CTL_POWER,
		0,
		CTL_EVENT,
		CTL_NO_TNT,
	};
	u64 valid = CTL_ALWAYS | (BIT(4 * nr_ranges(pt)) - 1) << 32;
	int feature;

	for_each_bit(feature, pt->cpuid.ebx % BIT(ARRAY_SIZE(bits_of_feature)))
		valid |= bits_of_feature[feature];
	if (pt->cpuid.ecx & HAS_TOPA)
		valid |= CTL_TOPA;
	return valid & ~pt->refuse.bits;
}

/* Zero is how a field that is not in use is written. */
static bool valid_value(u64 value, bool in_use, u64 offered, u64 refused)
{
	return (!value && !in_use) || offered & ~refused & BIT(value);
}

static bool valid_ctl(const struct pt *pt, u64 ctl)
{
	if (ctl & ~valid_ctl_bits(pt) ||
	    !valid_value(CTL_MTC_PERIOD(ctl), ctl & CTL_MTC && ctl & CTL_TRACE,
			 pt->cpuid.eax1 >> 16, pt->refuse.mtc) ||
	    !valid_value(CTL_CYC_THRESHOLD(ctl), false, pt->cpuid.ebx1, pt->refuse.cyc) ||
	    !valid_value(CTL_PSB_PERIOD(ctl), false, pt->cpuid.ebx1 >> 16, pt->refuse.psb))
		return false;

	for (int i = 0; i < NR_RANGES; i++) {
		if (CTL_RANGE_USE(ctl, i) > RANGE_STOP)
			return false;
	}
	if (!(ctl & CTL_TRACE))
		return true;
	return (ctl & CTL_TOPA || pt->cpuid.ecx & HAS_SINGLE_RANGE) &&
	       (ctl & CTL_BRANCH || !pt->needs_branch);
}

static bool write_ctl(struct cpu *cpu, u64 value)
{
	struct pt *pt = &cpu->pt;

	if (!valid_ctl(pt, value) || (pt->no_vmx && *cpu->hw.in_vmx))
		return false;
	if (pt->ctl & value & CTL_TRACE)
		return value == pt->ctl;

	pt->ctl = value;
	if (value & CTL_TRACE) {
		pt->enables++;
		flow_follow(cpu, FOLLOW_TRACE, true);
	}
	return true;
}

static u64 read_status(const struct pt *pt)
{
	u64 count = pt->cpuid.ebx & HAS_PSB_CYC ? pt->bytes_since_psb : 0;
	bool triggered = pt->ctl & CTL_TRACE && pt_may_output(pt);

	return min(count, STATUS_BYTE_COUNT >> 32) << 32 | pt->status |
	       triggered << 2 | pt->flow.in_context << 1 | pt->flow.in_filter;
}

static bool write_status(struct pt *pt, u64 value)
{
	const u64 flags = STATUS_ERROR | STATUS_STOPPED;
	u64 count = pt->cpuid.ebx & HAS_PSB_CYC ? STATUS_BYTE_COUNT : 0;

	if (value & ~(STATUS_READ_ONLY | flags | count))
		return false;

	pt->status = value & flags;
	pt->bytes_since_psb = value >> 32;
	return true;
}

/* A register that only holds its value, if this processor has it. */
static u64 *plain_register(struct pt *pt, u32 number)
{
	if (number == MSR_OUTPUT_BASE)
		return &pt->output_base;
	if (number == MSR_OUTPUT_MASK)
		return &pt->output_mask;
	if (number == MSR_CTL)
		return &pt->ctl;
	if (number == MSR_CR3_MATCH && pt->cpuid.ebx & HAS_CR3)
		return &pt->cr3_match;
	if (number - MSR_RANGES < 2 * nr_ranges(pt))
		return &pt->range_limits[number - MSR_RANGES];
	return NULL;
}

static bool write_register(struct cpu *cpu, u32 number, u64 value)
{
	struct pt *pt = &cpu->pt;
	u64 *plain = plain_register(pt, number);

	if (number == MSR_CTL)
		return write_ctl(cpu, value);
	if (pt->ctl & CTL_TRACE)
		return false;
	if (number == MSR_STATUS)
		return write_status(pt, value);

	if (!plain ||
	    (number == MSR_OUTPUT_BASE && value & ~GENMASK(PHYSICAL_BITS - 1, 7)) ||
	    (number == MSR_CR3_MATCH && value & GENMASK(4, 0)) ||
	    (number >= MSR_RANGES && !is_canonical(value)))
		return false;

	*plain = number == MSR_OUTPUT_MASK ? value | GENMASK(6, 0) : value;
	return true;
}

static bool count_write(struct cpu *cpu, u32 index, u64 value)
{
	bool done = write_register(cpu, MSR_OUTPUT_BASE + index, value);

	cpu->pt.msr_writes++;
	cpu->pt.faults += !done;
	return done;
}

static bool count_read(struct cpu *cpu, u32 index, u64 *value)
{
	struct pt *pt = &cpu->pt;
	u64 *plain = plain_register(pt, MSR_OUTPUT_BASE + index);
	bool exists = plain || MSR_OUTPUT_BASE + index == MSR_STATUS;

	pt->msr_reads++;
	pt->faults += !exists;
	*value = plain ? *plain : read_status(pt);
	return exists;
}

MSR_TABLE = {
	{ MSR_OUTPUT_BASE, MSR_END - MSR_OUTPUT_BASE, count_read, count_write },
};

static u64 get_tracing(struct cpu *cpu, size_t offset)
{
	return cpu->pt.ctl & CTL_TRACE;
}

static u64 get_status(struct cpu *cpu, size_t offset)
{
	return read_status(&cpu->pt);
}

static int set_error(struct cpu *cpu, size_t offset, u64 value)
{
	if (value)
		cpu->pt.status |= STATUS_ERROR;
	return 0;
}

VALUE_TABLE = {
	CPU_KNOB("pt.cpuid.ebx", pt.cpuid.ebx),
	CPU_KNOB("pt.cpuid.ecx", pt.cpuid.ecx),
	CPU_KNOB("pt.cpuid.eax1", pt.cpuid.eax1),
	CPU_KNOB("pt.cpuid.ebx1", pt.cpuid.ebx1),
	CPU_KNOB("pt.refuse.bits", pt.refuse.bits),
	CPU_KNOB("pt.refuse.mtc", pt.refuse.mtc),
	CPU_KNOB("pt.refuse.cyc", pt.refuse.cyc),
	CPU_KNOB("pt.refuse.psb", pt.refuse.psb),
	CPU_KNOB("pt.needs_branch", pt.needs_branch),
	CPU_KNOB("pt.no_vmx", pt.no_vmx),
	CPU_KNOB("pt.padding", pt.padding),
	{ "pt.error", .set = set_error },
	{ "pt.tracing", .get = get_tracing },
	{ "pt.status", .get = get_status },
	CPU_TRUTH("pt.ctl", pt.ctl),
	CPU_TRUTH("pt.output_base", pt.output_base),
	CPU_TRUTH("pt.output_mask", pt.output_mask),
	CPU_TRUTH("pt.cr3_match", pt.cr3_match),
	CPU_TRUTH("pt.addr0_a", pt.range_limits[0]),
	CPU_TRUTH("pt.addr0_b", pt.range_limits[1]),
	CPU_TRUTH("pt.addr1_a", pt.range_limits[2]),
	CPU_TRUTH("pt.addr1_b", pt.range_limits[3]),
	CPU_TRUTH("pt.bytes", pt.bytes),
	CPU_TRUTH("pt.enables", pt.enables),
	CPU_TRUTH("pt.stops", pt.stops),
	CPU_TRUTH("pt.pmis", pt.pmis),
	CPU_TRUTH("pt.faults", pt.faults),
	CPU_TRUTH("pt.msr_reads", pt.msr_reads),
	CPU_TRUTH("pt.msr_writes", pt.msr_writes),
};
