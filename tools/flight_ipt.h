/* SPDX-License-Identifier: GPL-2.0 */
/* What libipt does for the flight recorder: it reads packets, and instructions. */
#ifndef TOOLS_FLIGHT_IPT_H
#define TOOLS_FLIGHT_IPT_H

#include "flight_log.h"

#define FLIGHT_MAX_INSN_SIZE	15

enum flight_packet_kind {
	PACKET_NOT_TAKEN,
	PACKET_TAKEN,
	/* These have an address: a branch went there, */
	PACKET_TARGET,
	/* the flow was there and went on, or was interrupted there, */
	PACKET_PASSED,
	PACKET_INTERRUPTED,
	/* or the trace begins there. */
	PACKET_BEGIN,
	/* It ends, or goes on in a guest, or there is a hole in it. */
	PACKET_END,
	PACKET_GUEST,
	PACKET_LOST,
};

struct flight_packet {
	enum flight_packet_kind kind;
	uint64_t ip;
	/* For PACKET_LOST. */
	const char *why;
};

struct flight_packets {
	struct flight_packet *list;
	size_t count;
};

enum flight_insn_kind {
	INSN_UNKNOWN,
	INSN_PLAIN,
	/* These have a displacement. */
	INSN_CONDITIONAL,
	INSN_CALL,
	INSN_JUMP,
	/* The trace has the target of these. */
	INSN_INDIRECT_CALL,
	INSN_INDIRECT_JUMP,
	INSN_RETURN,
	INSN_FAR,
};

struct flight_insn {
	enum flight_insn_kind kind;
	unsigned int size;
	/* From the end of the instruction. */
	int32_t displacement;
};

/* Comes first.  Exits, saying why, if there is no libipt. */
void flight_ipt_load(void);

struct flight_packets flight_ipt_packets(const struct flight_trace *trace);

/* The 64-bit instruction at the start of @bytes. */
struct flight_insn flight_ipt_insn(const uint8_t *bytes, size_t size);

#endif
