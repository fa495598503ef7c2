/* SPDX-License-Identifier: GPL-2.0 */
/* The files of an IOMMU's PMUs. */
#ifndef PMUEXT_IOMMU_SYSFS_H
#define PMUEXT_IOMMU_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group *amdvi_own_groups[];
extern const struct attribute_group *amdvi_alias_groups[];

#endif /* PMUEXT_IOMMU_SYSFS_H */
