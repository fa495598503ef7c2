// SPDX-License-Identifier: GPL-2.0
/* Load and unload, the feature table, and /sys/kernel/pmuext. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/spinlock.h>

#include "layout.h"
#include "pmuext.h"

static struct pmuext_feature *const features[] = {
	&pebs_guest_feature,
	&intel_pt_feature,
	&freeze_smi_feature,
	&amd_iommu_feature,
};

static struct kobject *pmuext_kobj;

/* Guards the texts of every feature. Nothing is taken under it. */
static DEFINE_SPINLOCK(status_lock);

static __printf(2, 3)
void set_status(struct pmuext_feature *feature, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	spin_lock(&status_lock);
	vsnprintf(feature->status, sizeof(feature->status), fmt, args);
	spin_unlock(&status_lock);
	va_end(args);
}

void pmuext_active(struct pmuext_feature *feature)
{
	set_status(feature, "active");
}

void pmuext_off(struct pmuext_feature *feature, const char *fmt, ...)
{
	va_list args;
	struct va_format reason = { fmt, &args };

	va_start(args, fmt);
	set_status(feature, "off: %pV", &reason);
	va_end(args);
}

int pmuext_unsupported(struct pmuext_feature *feature, const char *fmt, ...)
{
	va_list args;
	struct va_format reason = { fmt, &args };

	va_start(args, fmt);
	set_status(feature, "unsupported: %pV", &reason);
	va_end(args);
	return -EOPNOTSUPP;
}

int pmuext_try(struct pmuext_feature *feature, const char *what, int err)
{
	if (err)
		pmuext_unsupported(feature, "cannot %s (%pe)", what, ERR_PTR(err));
	return err;
}

static ssize_t status_show(struct kobject *kobj, struct kobj_attribute *attr,
			   char *buf)
{
	struct pmuext_feature *feature =
		container_of(attr, struct pmuext_feature, status_attr);
	ssize_t len;

	spin_lock(&status_lock);
	len = sysfs_emit(buf, "%s\n", feature->status);
	spin_unlock(&status_lock);
	return len;
}

int pmuext_reject(struct pmuext_feature *feature, int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	spin_lock(&status_lock);
	vsnprintf(feature->rejection, sizeof(feature->rejection), fmt, args);
	spin_unlock(&status_lock);
	va_end(args);
	return err;
}

static ssize_t last_rejection_show(struct kobject *kobj, struct kobj_attribute *attr,
				   char *buf)
{
	struct pmuext_feature *const *feature = features;
	ssize_t len;

	while ((*feature)->kobj != kobj)
		feature++;

	spin_lock(&status_lock);
	len = sysfs_emit(buf, "%s\n", (*feature)->rejection);
	spin_unlock(&status_lock);
	return len;
}

struct kobj_attribute pmuext_last_rejection_attr = __ATTR_RO(last_rejection);

static void feature_start(struct pmuext_feature *feature)
{
	int err;

	if (!*feature->enabled) {
		pmuext_off(feature, "disabled by %s=0", feature->name);
		return;
	}

	pmuext_active(feature);
	if (feature->start(feature))
		return;

	err = sysfs_create_groups(feature->kobj, feature->groups);
	if (err) {
		feature->stop();
		pmuext_off(feature, "cannot create its sysfs files (%pe)",
			   ERR_PTR(err));
		return;
	}
	smp_store_release(&feature->running, true);	/* pairs with pmuext_is_running() */
}

static void feature_stop(struct pmuext_feature *feature)
{
	if (feature->running) {
		sysfs_remove_groups(feature->kobj, feature->groups);
		feature->stop();
	}
}

static int create_directory(struct pmuext_feature *feature)
{
	feature->kobj = kobject_create_and_add(feature->name, pmuext_kobj);
	if (!feature->kobj)
		return -ENOMEM;

	pmuext_off(feature, "the module is still loading");
	feature->status_attr = (struct kobj_attribute)__ATTR_RO(status);
	sysfs_attr_init(&feature->status_attr.attr);
	return sysfs_create_file(feature->kobj, &feature->status_attr.attr);
}

/* A kobject's release may come later, and its files must not outlast the module. */
static void remove_directory(struct kobject *kobj)
{
	kobject_del(kobj);
	kobject_put(kobj);
}

static void remove_directories(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(features); i++)
		remove_directory(features[i]->kobj);
	remove_directory(pmuext_kobj);
}

/*
 * Nothing may fail once a feature has started: the kernel frees a module whose load
 * fails, whoever has opened its events meanwhile. A feature that cannot run is no
 * error, and its status file says why.
 */
static int __init pmuext_init(void)
{
	unsigned int i;
	int err = 0;

	pmuext_kobj = kobject_create_and_add("pmuext", kernel_kobj);
	if (!pmuext_kobj)
		return -ENOMEM;

	for (i = 0; !err && i < ARRAY_SIZE(features); i++)
		err = create_directory(features[i]);
	if (err) {
		remove_directories();
		return err;
	}

	for (i = 0; i < ARRAY_SIZE(features); i++) {
		feature_start(features[i]);
		pr_info("%s: %s\n", features[i]->name, features[i]->status);
	}
	pmuext_release_btf();
	return 0;
}
module_init(pmuext_init);

static void __exit pmuext_exit(void)
{
	unsigned int i = ARRAY_SIZE(features);

	while (i--)
		feature_stop(features[i]);
	remove_directories();
}
module_exit(pmuext_exit);

MODULE_DESCRIPTION("Extensions to x86 perf: dedicated PEBS counters for KVM guests, Intel PT, the cost of SMIs, and AMD IOMMU counters");
MODULE_LICENSE("GPL");
MODULE_VERSION("0.1.0");
