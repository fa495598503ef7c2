/* SPDX-License-Identifier: GPL-2.0 */
/* What the core offers to a feature. */
#ifndef PMUEXT_H
#define PMUEXT_H

#include <linux/kobject.h>
#include <linux/sysfs.h>
#include <linux/types.h>

#define PMUEXT_STATUS_SIZE	256

/**
 * struct pmuext_feature - a part of the module that starts on its own
 * @name: its directory in /sys/kernel/pmuext, and its module parameter
 * @enabled: the value of that parameter
 * @start: called once, at load. On failure it undoes its work, and gives the
 *	reason with pmuext_unsupported(). The status is "active" beforehand.
 * @stop: called at unload if @start succeeded, after @groups have gone
 * @groups: files that stand beside "status" while the feature runs
 * @kobj: the core's: the directory
 * @status_attr: the core's: the status file
 * @status: the core's: its text, under the core's status lock
 * @running: the core's: whether @start succeeded
 */
struct pmuext_feature {
	const char *name;
	const bool *enabled;
	int (*start)(struct pmuext_feature *feature);
	void (*stop)(void);
	const struct attribute_group **groups;

	struct kobject *kobj;
	struct kobj_attribute status_attr;
	char status[PMUEXT_STATUS_SIZE];
	bool running;
};

extern struct pmuext_feature pebs_guest_feature;
extern struct pmuext_feature intel_pt_feature;
extern struct pmuext_feature freeze_smi_feature;

/*
 * Set the status line, at start or later, in process context. The last one
 * returns -EOPNOTSUPP, for @start to pass on.
 */
void pmuext_active(struct pmuext_feature *feature);
__printf(2, 3)
void pmuext_off(struct pmuext_feature *feature, const char *fmt, ...);
__printf(2, 3)
int pmuext_unsupported(struct pmuext_feature *feature, const char *fmt, ...);

#endif /* PMUEXT_H */
