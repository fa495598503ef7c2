// SPDX-License-Identifier: GPL-2.0
#include "pt_packet.h"

#define OPCODE_TSC		0x19
#define OPCODE_MTC		0x59
#define OPCODE_MODE		0x99
#define OPCODE_CBR		0x0302
#define OPCODE_PSB_END		0x2302
#define OPCODE_PIP		0x4302
#define OPCODE_TMA		0x7302
#define OPCODE_TRACE_STOP	0x8302
#define PSB_HALF		0x8202820282028202ULL

#define TNT_BITS		6
#define BUS_HZ			100000000
#define TICKS_PER_CRYSTAL	(TSC_HZ / CRYSTAL_HZ)
/* An MTC holds 8 bits, so a longer silence needs a TSC to bridge it. */
#define MAX_MTC_GAP		128

static void put(struct cpu *cpu, u64 little_endian, size_t size)
{
	pt_output(cpu, &little_endian, size);
}

static void put_cycles(struct cpu *cpu)
{
	struct pt *pt = &cpu->pt;
	u64 left = pt->encoder.cycles, rest;

	if (!(pt->ctl & CTL_CYC) || !left ||
	    left < BIT(CTL_CYC_THRESHOLD(pt->ctl)) / 2)
		return;

	pt->encoder.cycles = 0;
	rest = left >> 5;
	put(cpu, left << 3 | !!rest << 2 | 3, 1);
	while ((left = rest)) {
		rest = left >> 7;
		put(cpu, left << 1 | !!rest, 1);
	}
}

static void put_padding(struct cpu *cpu)
{
	static const u8 pad[PAGE_SIZE];

	pt_output(cpu, pad, min(cpu->pt.padding, sizeof(pad)));
}

void packet_flush(struct cpu *cpu)
{
	struct pt_encoder *encoder = &cpu->pt.encoder;

	if (!encoder->tnt_count)
		return;

	put(cpu, (BIT(encoder->tnt_count) | encoder->tnt) << 1, 1);
	encoder->tnt = 0;
	encoder->tnt_count = 0;
	put_padding(cpu);
}

/* A CYC before a TNT times its first branch. */
void packet_tnt(struct cpu *cpu, bool taken)
{
	struct pt_encoder *encoder = &cpu->pt.encoder;

	if (!encoder->tnt_count)
		put_cycles(cpu);
	encoder->tnt = encoder->tnt << 1 | taken;
	if (++encoder->tnt_count == TNT_BITS)
		packet_flush(cpu);
}

static void put_timed(struct cpu *cpu, u64 little_endian, size_t size)
{
	packet_flush(cpu);
	put_cycles(cpu);
	put(cpu, little_endian, size);
}

static void put_untimed(struct cpu *cpu, u64 little_endian, size_t size)
{
	packet_flush(cpu);
	put(cpu, little_endian, size);
}

/* An address is given by its low 2, 4 or 6 bytes: the fewest that will do. */
void packet_ip(struct cpu *cpu, enum ip_packet kind, u64 ip)
{
	struct pt_encoder *encoder = &cpu->pt.encoder;
	u64 changed = encoder->has_last_ip ? ip ^ encoder->last_ip : ~0ULL;
	u64 words = changed >> 32 ? 3 : changed >> 16 ? 2 : 1;
	u64 packet = ip << 8 | words << 5 | kind;

	encoder->last_ip = ip;
	encoder->has_last_ip = true;
	if (kind == FUP)
		put_untimed(cpu, packet, 1 + 2 * words);
	else
		put_timed(cpu, packet, 1 + 2 * words);
	if (kind == TIP)
		put_padding(cpu);
}

void packet_pgd_without_ip(struct cpu *cpu)
{
	put_timed(cpu, TIP_PGD, 1);
}

void packet_mode(struct cpu *cpu, u8 mode)
{
	put_untimed(cpu, mode << 8 | OPCODE_MODE, 2);
}

void packet_pip(struct cpu *cpu, u64 paging)
{
	put_untimed(cpu, paging << 16 | OPCODE_PIP, 8);
}

void packet_trace_stop(struct cpu *cpu)
{
	put_untimed(cpu, OPCODE_TRACE_STOP, 2);
}

void packet_psb(struct cpu *cpu)
{
	packet_flush(cpu);
	cpu->pt.bytes_since_psb = 0;
	cpu->pt.encoder.has_last_ip = false;
	put(cpu, PSB_HALF, 8);
	put(cpu, PSB_HALF, 8);
}

void packet_psb_end(struct cpu *cpu)
{
	put(cpu, OPCODE_PSB_END, 2);
}

static u64 mtc_periods(struct cpu *cpu, u64 tsc)
{
	return tsc / TICKS_PER_CRYSTAL >> CTL_MTC_PERIOD(cpu->pt.ctl);
}

void packet_clocks(struct cpu *cpu)
{
	struct pt *pt = &cpu->pt;
	u64 tsc = bochs_tsc(&cpu->hw);

	pt->encoder.mtc_periods = mtc_periods(cpu, tsc);
	if (pt->ctl & CTL_TSC)
		put_timed(cpu, tsc << 8 | OPCODE_TSC, 8);
	if (pt->ctl & CTL_TSC && pt->ctl & CTL_MTC) {
		u64 crystal = (u16)(tsc / TICKS_PER_CRYSTAL);

		put(cpu, tsc % TICKS_PER_CRYSTAL << 40 | crystal << 16 | OPCODE_TMA, 7);
	}
	put_untimed(cpu, CORE_HZ / BUS_HZ << 16 | OPCODE_CBR, 4);
}

void packet_tick(struct cpu *cpu)
{
	struct pt_encoder *encoder = &cpu->pt.encoder;
	u64 periods = mtc_periods(cpu, bochs_tsc(&cpu->hw));

	if (periods - encoder->mtc_periods > MAX_MTC_GAP) {
		packet_clocks(cpu);
	} else if (periods != encoder->mtc_periods) {
		encoder->mtc_periods = periods;
		put_timed(cpu, periods << 8 | OPCODE_MTC, 2);
	}
}
