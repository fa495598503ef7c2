/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU on which each IOMMU's events run. */
#ifndef PMUEXT_IOMMU_OWNER_H
#define PMUEXT_IOMMU_OWNER_H

#include <linux/list.h>

/* The list of @units must not change until the stop. */
int amdvi_owners_start(struct list_head *units);
void amdvi_owners_stop(void);

#endif /* PMUEXT_IOMMU_OWNER_H */
