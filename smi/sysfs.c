// SPDX-License-Identifier: GPL-2.0
/* The files in /sys/kernel/pmuext/freeze_smi. */
#include <linux/capability.h>
#include <linux/jiffies.h>
#include <linux/kobject.h>
#include <linux/mutex.h>

#include "hardware.h"
#include "knob.h"
#include "sysfs.h"

#define ANSWER_LIFE	(HZ / 10)

static ssize_t freeze_on_smi_show(struct kobject *kobj,
				  struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", smi_knob_get());
}

static ssize_t freeze_on_smi_store(struct kobject *kobj,
				   struct kobj_attribute *attr,
				   const char *buf, size_t count)
{
	unsigned int value;

	if (strlen(buf) != count || kstrtouint(buf, 0, &value) || value > 1)
		return -EINVAL;
	return smi_knob_set(value) ?: (ssize_t)count;
}

/*
 * Asking interrupts every CPU, so a reader without privilege may get the last answer.
 * To make them wait instead would let a queue of them hold up rmmod and suspend.
 */
static ssize_t frozen_cpus_show(struct kobject *kobj, struct kobj_attribute *attr,
				char *buf)
{
	/* Guards the rest, and comes before the locks of knob.c. */
	static DEFINE_MUTEX(answer_lock);
	static struct cpumask frozen;
	static bool setting_then;
	static u64 expiry;
	bool setting;
	ssize_t len;

	if (smi_hardware.no_freeze)
		return sysfs_emit(buf, "\n");

	mutex_lock(&answer_lock);
	setting = smi_knob_get();
	if (time_is_before_eq_jiffies64(expiry) || setting != setting_then ||
	    ns_capable_noaudit(&init_user_ns, CAP_PERFMON)) {
		cpumask_copy(&frozen, cpu_online_mask);
		smi_knob_select(&frozen, true);
		setting_then = setting;
		expiry = get_jiffies_64() + ANSWER_LIFE;
	}
	len = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&frozen));
	mutex_unlock(&answer_lock);
	return len;
}

static ssize_t durations_show(struct kobject *kobj, struct kobj_attribute *attr,
			      char *buf)
{
	if (smi_hardware.no_durations)
		return sysfs_emit(buf, "unsupported: %s\n", smi_hardware.no_durations);
	return sysfs_emit(buf, "%s\n",
			  smi_knob_get() ? "available" : "off: freeze_on_smi is 0");
}

static ssize_t guests_show(struct kobject *kobj, struct kobj_attribute *attr,
			   char *buf)
{
	if (smi_hardware.no_freeze)
		return sysfs_emit(buf, "unsupported: %s\n", smi_hardware.no_freeze);
	return sysfs_emit(buf, "%s\n", PMUEXT_KVM_KEEPS_FREEZE ? "frozen" :
			  "unfrozen: this kernel's KVM clears the bit while a guest runs");
}

static struct kobj_attribute freeze_on_smi_attr = __ATTR_RW(freeze_on_smi);
static struct kobj_attribute frozen_cpus_attr = __ATTR_RO(frozen_cpus);
static struct kobj_attribute durations_attr = __ATTR_RO(durations);
static struct kobj_attribute guests_attr = __ATTR_RO(guests);

static struct attribute *attrs[] = {
	&freeze_on_smi_attr.attr,
	&frozen_cpus_attr.attr,
	&durations_attr.attr,
	&guests_attr.attr,
	&pmuext_last_rejection_attr.attr,
	NULL
};

static const struct attribute_group group = {
	.attrs = attrs,
};

const struct attribute_group *smi_sysfs_groups[] = {
	&group,
	NULL
};
