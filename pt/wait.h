/* SPDX-License-Identifier: GPL-2.0 */
/* A traced thread's wait for room in its buffer. */
#ifndef PMUEXT_PT_WAIT_H
#define PMUEXT_PT_WAIT_H

#include <linux/types.h>

struct perf_event;

void pt_wait_start(void);
void pt_wait_stop(void);
bool pt_wait_is_possible(void);

/*
 * A thread waits while this many of the buffer's bytes are unread. The PMI and STOP
 * each come only at the end of a region, which may cost two sixteenths of the rest.
 */
static inline unsigned long pt_wait_level(unsigned long size)
{
	return size / 8 * 5;
}

/* These three are for the current thread's event, with IRQs off; only the first in an NMI. */
bool pt_wait_is_due(struct perf_event *event);
/* If the thread has a wait, it is for this event from now on. Returns whether it has. */
bool pt_wait_retarget(struct perf_event *event);
/* Likewise, but gives it one if it can. Not under a runqueue's lock. */
bool pt_wait_add(struct perf_event *event);

/* As @event is destroyed. Its waits then end. */
void pt_wait_forget(struct perf_event *event);

#endif /* PMUEXT_PT_WAIT_H */
