// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "packets.h"

#define EXTENDED	0x02
#define TSC		0x19
#define MTC		0x59
#define MODE		0x99

#define IP_KIND(header)	((header) & 0x1f)
#define TIP_PGD		0x01
#define TIP		0x0d
#define TIP_PGE		0x11
#define FUP		0x1d

#define PIP		0x43
#define LONG_TNT	0xa3
#define OVF		0xf3
#define PIP_NON_ROOT	1

/* By the second byte.  The rest are CBR, PSBEND, TMA, PSB, TraceStop, MNT and VMCS. */
static const uint8_t extended_lengths[256] = {
	[PIP] = 8, [LONG_TNT] = 8, [OVF] = 2,
	[0x03] = 4, [0x23] = 2, [0x73] = 7, [0x82] = 16, [0x83] = 2, [0xc3] = 11, [0xc8] = 7,
};

static const uint8_t ip_lengths[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };

struct reader {
	struct packets found;
	unsigned int branches_since_tip;
};

/* 0 for a packet that is unknown. */
static size_t length_of(const uint8_t *packet, size_t left)
{
	if (*packet == EXTENDED)
		return left > 1 ? extended_lengths[packet[1]] : 0;
	if (!(*packet & 1))
		return 1;
	if (*packet == TSC)
		return 8;
	if (*packet == MTC || *packet == MODE)
		return 2;

	switch (IP_KIND(*packet)) {
	case TIP:
	case TIP_PGD:
	case TIP_PGE:
	case FUP:
		return ip_lengths[*packet >> 5];
	}
	return 0;
}

/* The highest 1 ends the branches, of which a 1 was taken. */
static void take_branches(struct reader *reader, uint64_t bits)
{
	if (!bits)
		return;
	reader->found.taken += __builtin_popcountll(bits) - 1;
	reader->found.ends_disabled = false;
	reader->branches_since_tip += 63 - __builtin_clzll(bits);
}

static void take_extended(struct reader *reader, const uint8_t *packet)
{
	uint64_t bits = 0;

	if (packet[1] == LONG_TNT) {
		memcpy(&bits, packet + 2, 6);
		take_branches(reader, bits);
	} else if (packet[1] == PIP) {
		reader->found.ends_in_guest = packet[2] & PIP_NON_ROOT;
		reader->found.guest_pips += reader->found.ends_in_guest;
	} else if (packet[1] == OVF) {
		reader->found.overflow = true;
	}
}

static void take(struct reader *reader, const uint8_t *packet)
{
	struct packets *found = &reader->found;

	if (*packet == EXTENDED) {
		take_extended(reader, packet);
	} else if (!(*packet & 1)) {
		take_branches(reader, *packet >> 1);
	} else if (IP_KIND(*packet) == TIP) {
		found->tips++;
		found->tips_after_one_branch += reader->branches_since_tip == 1;
		found->ends_disabled = false;
		reader->branches_since_tip = 0;
	} else if (IP_KIND(*packet) == TIP_PGD || IP_KIND(*packet) == TIP_PGE) {
		found->ends_disabled = IP_KIND(*packet) == TIP_PGD;
	}
}

struct packets packets_count(const uint8_t *bytes, size_t size)
{
	struct reader reader = {};
	size_t length;

	for (size_t at = 0; at < size; at += length) {
		length = length_of(bytes + at, size - at);
		if (!length || length > size - at) {
			reader.found.damaged = true;
			break;
		}
		take(&reader, bytes + at);
	}
	return reader.found;
}
