/* SPDX-License-Identifier: GPL-2.0 */
/* The encoding of trace packets.  Each flushes the pending TNT bits first. */
#ifndef MODEL_PT_PACKET_H
#define MODEL_PT_PACKET_H

#include "cpu.h"

enum ip_packet {
	TIP_PGD	= 0x01,
	TIP	= 0x0d,
	TIP_PGE	= 0x11,
	FUP	= 0x1d,
};

void packet_tnt(struct cpu *cpu, bool taken);
void packet_flush(struct cpu *cpu);
void packet_ip(struct cpu *cpu, enum ip_packet kind, u64 ip);
void packet_pgd_without_ip(struct cpu *cpu);
void packet_mode(struct cpu *cpu, u8 mode);
void packet_pip(struct cpu *cpu, u64 paging);
void packet_trace_stop(struct cpu *cpu);
void packet_psb(struct cpu *cpu);
void packet_psb_end(struct cpu *cpu);

/* TSC, TMA and CBR, as enabled. */
void packet_clocks(struct cpu *cpu);
/* MTC, if one is due. */
void packet_tick(struct cpu *cpu);

#endif /* MODEL_PT_PACKET_H */
