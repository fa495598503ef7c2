// SPDX-License-Identifier: GPL-2.0
/* Why an event or a filter was last refused. */
#include <linux/spinlock.h>
#include <linux/sysfs.h>

#include "rejection.h"

/* Nothing is taken under this. */
static DEFINE_SPINLOCK(rejection_lock);
static char rejection[160];

int pt_reject(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	spin_lock(&rejection_lock);
	vsnprintf(rejection, sizeof(rejection), fmt, args);
	spin_unlock(&rejection_lock);
	va_end(args);
	return err;
}

static ssize_t last_rejection_show(struct kobject *kobj,
				   struct kobj_attribute *attr, char *buf)
{
	ssize_t len;

	spin_lock(&rejection_lock);
	len = sysfs_emit(buf, "%s\n", rejection);
	spin_unlock(&rejection_lock);
	return len;
}

struct kobj_attribute pt_last_rejection_attr = __ATTR_RO(last_rejection);
