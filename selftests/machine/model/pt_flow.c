// SPDX-License-Identifier: GPL-2.0
/* Which trace packets the flow of control gives rise to. */
#include "pt_packet.h"

#define MODE_64		BIT(0)
#define MODE_32		BIT(1)
#define MIN_PSB_BYTES	2048
#define CALL_SIZE	5

static bool in_context(struct cpu *cpu)
{
	const struct pt *pt = &cpu->pt;

	if (!(pt->ctl & (*cpu->hw.cpl ? CTL_USER : CTL_KERNEL)))
		return false;
	return !(pt->ctl & CTL_CR3) || (*cpu->hw.cr3 ^ pt->cr3_match) < PAGE_SIZE;
}

/* Return @otherwise if no range has that use. */
static bool in_range(const struct pt *pt, enum range_use use, u64 ip,
		     bool otherwise)
{
	for (int i = 0; i < NR_RANGES; i++) {
		if (CTL_RANGE_USE(pt->ctl, i) != use)
			continue;
		if (ip >= pt->range_limits[2 * i] && ip <= pt->range_limits[2 * i + 1])
			return true;
		otherwise = false;
	}
	return otherwise;
}

static void report_mode(struct cpu *cpu, bool always)
{
	u8 mode = *cpu->hw.code_64 ? MODE_64 : *cpu->hw.code_32 ? MODE_32 : 0;

	if (always || mode != cpu->pt.flow.mode)
		packet_mode(cpu, mode);
	cpu->pt.flow.mode = mode;
}

static void report_paging(struct cpu *cpu, bool always)
{
	u64 paging = FIELD(*cpu->hw.cr3, 51, 12) << 8 | *cpu->hw.in_guest;
	struct pt *pt = &cpu->pt;

	if ((always || paging != pt->flow.paging) && pt->flow.in_context &&
	    pt->ctl & CTL_KERNEL)
		packet_pip(cpu, paging);
	pt->flow.paging = paging;
}

static void synchronise(struct cpu *cpu, u64 ip)
{
	struct pt_flow *flow = &cpu->pt.flow;

	flow->depth = 0;
	packet_psb(cpu);
	packet_clocks(cpu);
	report_paging(cpu, true);
	if (flow->packets) {
		report_mode(cpu, true);
		packet_ip(cpu, FUP, ip);
	}
	packet_psb_end(cpu);
}

static void trigger(struct cpu *cpu, u64 ip)
{
	struct pt *pt = &cpu->pt;

	pt->encoder = (struct pt_encoder){};
	pt->flow = (struct pt_flow){
		.triggered = true,
		.in_context = in_context(cpu),
	};
	pt_output_begin(cpu);

	if (!pt->bytes_since_psb || !(pt->cpuid.ebx & HAS_PSB_CYC))
		synchronise(cpu, ip);
	else
		packet_clocks(cpu);
}

static void untrigger(struct cpu *cpu, u64 ip)
{
	struct pt_flow *flow = &cpu->pt.flow;

	if (flow->packets) {
		packet_ip(cpu, FUP, ip);
		packet_pgd_without_ip(cpu);
	}
	*flow = (struct pt_flow){};
}

static void note_call(struct cpu *cpu, const struct transfer *call)
{
	struct pt_flow *flow = &cpu->pt.flow;
	u64 link = 0;

	/* A call of the next instruction only asks for its address. */
	if (call->kind == BRANCH_CALL && call->to == call->from + CALL_SIZE)
		return;

	cpu_peek(cpu, *cpu->hw.gpr[RSP], &link, *cpu->hw.code_64 ? 8 : 4);
	flow->returns[++flow->top % MAX_CALL_DEPTH] = link;
	flow->depth = min(flow->depth + 1, MAX_CALL_DEPTH);
}

/* Decoders differ on whether a full return pops, so forget all calls at one. */
static void report_return(struct cpu *cpu, u64 to)
{
	struct pt_flow *flow = &cpu->pt.flow;

	if (!(cpu->pt.ctl & (CTL_FULL_RETURNS | CTL_NO_TNT)) && flow->depth &&
	    flow->returns[flow->top-- % MAX_CALL_DEPTH] == to) {
		flow->depth--;
		packet_tnt(cpu, true);
	} else {
		flow->depth = 0;
		packet_ip(cpu, TIP, to);
	}
}

static void report_transfer(struct cpu *cpu, const struct transfer *transfer)
{
	switch (transfer->kind) {
	case BRANCH_NOT_TAKEN:
	case BRANCH_TAKEN:
		if (!(cpu->pt.ctl & CTL_NO_TNT))
			packet_tnt(cpu, transfer->kind == BRANCH_TAKEN);
		break;
	case BRANCH_CALL:
		note_call(cpu, transfer);
		break;
	case BRANCH_INDIRECT_CALL:
		note_call(cpu, transfer);
		packet_ip(cpu, TIP, transfer->to);
		break;
	case BRANCH_RETURN:
		report_return(cpu, transfer->to);
		break;
	case BRANCH_FAR:
	case BRANCH_ASYNC:
		report_mode(cpu, false);
		packet_ip(cpu, TIP, transfer->to);
		break;
	case BRANCH_INDIRECT_JUMP:
		packet_ip(cpu, TIP, transfer->to);
		break;
	case BRANCH_JUMP:
	case BRANCH_NONE:
		break;
	}
}

static void report_leaving(struct cpu *cpu, const struct transfer *transfer)
{
	struct pt_flow *flow = &cpu->pt.flow;

	if (!flow->in_context) {
		packet_pgd_without_ip(cpu);
		return;
	}
	/* Calls and returns will now go unseen. */
	flow->depth = 0;
	packet_ip(cpu, TIP_PGD, transfer->to);
}

/* The address ranges are consulted only where the flow lands after a @jump. */
static void report(struct cpu *cpu, const struct transfer *transfer, bool jump)
{
	struct pt *pt = &cpu->pt;
	struct pt_flow *flow = &pt->flow;
	bool before = flow->packets, stop;

	flow->in_context = in_context(cpu);
	if (jump)
		flow->in_filter = in_range(pt, RANGE_FILTER, transfer->to, true);
	stop = jump && flow->in_context && in_range(pt, RANGE_STOP, transfer->to, false);
	flow->packets = pt->ctl & CTL_BRANCH && flow->in_context &&
			flow->in_filter && !stop;

	if (before && transfer->kind == BRANCH_ASYNC)
		packet_ip(cpu, FUP, transfer->from);
	report_paging(cpu, false);

	if (before && flow->packets) {
		report_transfer(cpu, transfer);
	} else if (before) {
		report_leaving(cpu, transfer);
	} else if (flow->packets) {
		report_mode(cpu, true);
		packet_ip(cpu, TIP_PGE, transfer->to);
	}

	if (stop) {
		packet_trace_stop(cpu);
		pt->status |= STATUS_STOPPED;
	}
}

void pt_advance(struct cpu *cpu, const struct transfer *transfer)
{
	struct pt *pt = &cpu->pt;
	bool jump = transfer->kind != BRANCH_NONE && transfer->kind != BRANCH_NOT_TAKEN;

	if (pt->no_vmx && *cpu->hw.in_vmx)
		pt->ctl &= ~CTL_TRACE;

	if (!(pt->ctl & CTL_TRACE) || !pt_may_output(pt) || *cpu->hw.in_smm) {
		untrigger(cpu, transfer->from);
		flow_follow(cpu, FOLLOW_TRACE, pt->ctl & CTL_TRACE);
		return;
	}

	if (!pt->flow.triggered) {
		trigger(cpu, transfer->to);
		jump = true;
	}
	pt->encoder.cycles += CYCLES_PER_STEP;
	if (pt->ctl & CTL_MTC)
		packet_tick(cpu);

	report(cpu, transfer, jump);
	if (pt->bytes_since_psb >= MIN_PSB_BYTES * BIT(CTL_PSB_PERIOD(pt->ctl)))
		synchronise(cpu, transfer->to);
}
