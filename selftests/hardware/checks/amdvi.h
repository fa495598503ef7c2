/* SPDX-License-Identifier: GPL-2.0 */
/* Borrowing free counters of the machine's IOMMUs, whose traffic is whatever it is. */
#ifndef HARDWARE_AMDVI_H
#define HARDWARE_AMDVI_H

#include <stdbool.h>

#include "attempt.h"

#define AMDVI_MAX_EVENTS	64

struct amdvi_filter {
	uint64_t devid, devid_mask, domid, domid_mask, pasid, pasid_mask;
};

/*
 * Reports a result for each IOMMU.  The functions below act on the one whose turn it is,
 * and the experiment's events are closed when it returns.
 */
void amdvi_attempt_each(enum outcome (*experiment)(long), long argument, const char *claim);

/* Returns a descriptor, or -1 if no counter is free. */
int amdvi_open(const char *alias, struct amdvi_filter filter);
void amdvi_close_all(void);
uint64_t amdvi_count(int fd);
/* Whether the module has found every open counter alive, all the time.  If not, says so. */
bool amdvi_all_alive(void);

/* The PMU's files "counters" and "devices". */
int amdvi_capacity(void);
bool amdvi_serves(unsigned int devid);

#endif
