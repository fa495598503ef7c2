// SPDX-License-Identifier: GPL-2.0
/* Is a binary file's read() given a constant attribute? */
#include <linux/build_bug.h>
#include <linux/sysfs.h>

typedef ssize_t (*reader)(struct file *, struct kobject *, const struct bin_attribute *, char *,
			  loff_t, size_t);

static_assert(__same_type(((struct bin_attribute *)0)->read, reader));
