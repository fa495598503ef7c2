/* SPDX-License-Identifier: GPL-2.0 */
/* The files in /sys/kernel/pmuext/freeze_smi. */
#ifndef PMUEXT_SMI_SYSFS_H
#define PMUEXT_SMI_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group *smi_sysfs_groups[];

/* Record why an event is refused and return @err, in process context. */
__printf(2, 3) int smi_reject(int err, const char *fmt, ...);

#endif /* PMUEXT_SMI_SYSFS_H */
