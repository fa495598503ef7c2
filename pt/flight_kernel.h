/* SPDX-License-Identifier: GPL-2.0 */
/* What a decoder has to know of the running kernel, to find its code in another boot. */
#ifndef PMUEXT_PT_FLIGHT_KERNEL_H
#define PMUEXT_PT_FLIGHT_KERNEL_H

#include "flight_format.h"

/* Once, at load, where no lock of sysfs is held. */
void pt_flight_read_build_id(void);

/*
 * Fills in the kernel, and keeps the modules up to date until the second. A fault then
 * need not walk a list that may be what is corrupt. Both sleep.
 */
void pt_flight_follow_kernel(struct pt_flight_dump *dump);
void pt_flight_unfollow_kernel(void);

#endif /* PMUEXT_PT_FLIGHT_KERNEL_H */
