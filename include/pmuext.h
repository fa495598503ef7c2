/* SPDX-License-Identifier: GPL-2.0 */
/* What the core offers to a feature. */
#ifndef PMUEXT_H
#define PMUEXT_H

#include <linux/kobject.h>
#include <linux/sysfs.h>
#include <linux/types.h>

#define PMUEXT_STATUS_SIZE	256
#define PMUEXT_REJECTION_SIZE	160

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
 * @rejection: the core's: the last reason for a refusal, under the same lock
 * @running: the core's: whether the feature has started, and stays until unload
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
	char rejection[PMUEXT_REJECTION_SIZE];
	bool running;
};

extern struct pmuext_feature pebs_guest_feature;
extern struct pmuext_feature intel_pt_feature;
extern struct pmuext_feature freeze_smi_feature;
extern struct pmuext_feature amd_iommu_feature;

/*
 * Set the status line, at start or later, in process context. The last one
 * returns -EOPNOTSUPP, for @start to pass on.
 */
void pmuext_active(struct pmuext_feature *feature);
__printf(2, 3)
void pmuext_off(struct pmuext_feature *feature, const char *fmt, ...);
__printf(2, 3)
int pmuext_unsupported(struct pmuext_feature *feature, const char *fmt, ...);

/* Returns @err, the result of @what. If that failed, the feature is unsupported. */
int pmuext_try(struct pmuext_feature *feature, const char *what, int err);

/*
 * Record why something is refused and return @err, in process context. Every
 * user can read the text, so it must hold no address, nor any word that might
 * be one. A feature shows it by having the attribute among its groups.
 */
__printf(3, 4)
int pmuext_reject(struct pmuext_feature *feature, int err, const char *fmt, ...);
extern struct kobj_attribute pmuext_last_rejection_attr;

/* Until then a PMU must refuse events, since a failed start unregisters it. */
static inline bool pmuext_is_running(const struct pmuext_feature *feature)
{
	return smp_load_acquire(&feature->running);	/* pairs with feature_start() */
}

#endif /* PMUEXT_H */
