/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder's ring on each CPU, and the copy that a fault freezes. */
#ifndef PMUEXT_PT_FLIGHT_RING_H
#define PMUEXT_PT_FLIGHT_RING_H

#include <linux/cpumask.h>

#include "flight_format.h"
#include "trace.h"

#define PT_RING_SIZE	PT_FLIGHT_FIRST_BYTES

struct pt_claim;

/*
 * These sleep, and the caller serialises them. The claim is the only one, and
 * lasts until stop() has returned. No call that was sent to a CPU before stop()
 * runs after it.
 */
int pt_rings_start(const struct pt_claim *claim);
void pt_rings_stop(void);

/* In any context. */
bool pt_ring_is_running(unsigned int cpu);

/*
 * For this CPU, with IRQs off, whether or not the recorder is on. They are the
 * twins of those in trace.h. Those write registers as the last block is lifted,
 * so each of these follows its twin. Only halt() may interrupt anything.
 */
void pt_ring_block(enum pt_block block);
void pt_ring_unblock(enum pt_block block);
void pt_ring_attach(void);
void pt_ring_halt(void);

/*
 * Copy this CPU's ring, which then goes on. Between start() and stop(), with
 * IRQs off, and it may interrupt anything. Where the ring is not running, the
 * copy is empty.
 */
void pt_ring_freeze(void);

/* The last @limit bytes of a CPU's copy, from their first sync point. */
struct pt_flight_trace pt_ring_frozen(unsigned int cpu, unsigned int limit);

#endif /* PMUEXT_PT_FLIGHT_RING_H */
