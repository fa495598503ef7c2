/* SPDX-License-Identifier: GPL-2.0 */
/* Counting the packets of a trace that has branches and timestamps, but no more. */
#ifndef HARDWARE_PACKETS_H
#define HARDWARE_PACKETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct packets {
	uint64_t taken;			/* conditional branches */
	uint64_t tips;
	uint64_t tips_after_one_branch;
	unsigned int guest_pips;
	bool ends_in_guest;		/* going by the last PIP */
	bool ends_disabled;		/* nothing flows after the last TIP.PGD */
	bool overflow;
	bool damaged;			/* an unknown packet, or part of one */
};

struct packets packets_count(const uint8_t *bytes, size_t size);

#endif
