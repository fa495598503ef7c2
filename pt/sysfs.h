/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU's files, which are those that perf expects of intel_pt. */
#ifndef PMUEXT_PT_SYSFS_H
#define PMUEXT_PT_SYSFS_H

#include <linux/sysfs.h>

/* For the PMU's attr_groups. Called once. */
const struct attribute_group **pt_sysfs_groups(void);

#endif /* PMUEXT_PT_SYSFS_H */
