/* SPDX-License-Identifier: GPL-2.0 */
/* Why an event or a filter was last refused. */
#ifndef PMUEXT_PT_REJECTION_H
#define PMUEXT_PT_REJECTION_H

#include <linux/kobject.h>

extern struct kobj_attribute pt_last_rejection_attr;

/*
 * Record the reason and return @err, in process context. Every user can read
 * the text, so it must hold no address, nor any word that might be one.
 */
__printf(2, 3) int pt_reject(int err, const char *fmt, ...);

#endif /* PMUEXT_PT_REJECTION_H */
