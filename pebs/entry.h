/* SPDX-License-Identifier: GPL-2.0 */
/* What becomes of each guest PEBS counter at each VM entry. */
#ifndef PMUEXT_PEBS_ENTRY_H
#define PMUEXT_PEBS_ENTRY_H

#include <linux/types.h>

struct pmuext_feature;

/* The event numbers of the pebs_guest PMU. They are ABI: only append. */
enum pebs_stat {
	PEBS_WANTED,
	PEBS_ACTIVE,
	PEBS_LOST_CROSS_MAPPED,
	PEBS_LOST_HOST_PEBS,
	PEBS_LOST_UNSCHEDULED,
	PEBS_LOST_NO_EVENT,
	PEBS_LOST_UNSUPPORTED,
	PEBS_NR_STATS
};

int pebs_entry_start(struct pmuext_feature *feature);
void pebs_entry_stop(void);

/* VM entries are counted only between a get and its put. Both sleep. */
int pebs_entry_get(void);
void pebs_entry_put(void);

/* This CPU's running total. Any context, with preemption off. */
u64 pebs_entry_read(enum pebs_stat stat);

#endif /* PMUEXT_PEBS_ENTRY_H */
