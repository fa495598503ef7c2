/* SPDX-License-Identifier: GPL-2.0 */
/* The files in /sys/kernel/pmuext/freeze_smi. */
#ifndef PMUEXT_SMI_SYSFS_H
#define PMUEXT_SMI_SYSFS_H

#include "pmuext.h"

extern const struct attribute_group *smi_sysfs_groups[];

#define smi_reject(err, ...)	pmuext_reject(&freeze_smi_feature, err, __VA_ARGS__)

#endif /* PMUEXT_SMI_SYSFS_H */
