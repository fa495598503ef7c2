// SPDX-License-Identifier: GPL-2.0
/* The PMU's files, which are those that perf expects of intel_pt. */
#include <linux/bitfield.h>
#include <linux/device.h>
#include <linux/perf_event.h>
#include <linux/stringify.h>
#include <asm/processor.h>

#include "compat/cpu.h"
#include "config.h"
#include "cpus.h"
#include "sysfs.h"
#include "terms.h"

#define CPUID_TSC_RATIO		0x15
#define PLATFORM_INFO_RATIO	GENMASK_ULL(15, 8)

static struct device_attribute field_files[PT_NR_FIELDS];
static struct device_attribute cap_files[PT_NR_CAPS];

static ssize_t field_show(struct device *dev, struct device_attribute *attr,
			  char *buf)
{
	u64 mask = pt_fields[attr - field_files].mask;
	int low = __ffs64(mask), high = fls64(mask) - 1;

	if (low == high)
		return sysfs_emit(buf, "config:%d\n", low);
	return sysfs_emit(buf, "config:%d-%d\n", low, high);
}

static ssize_t cap_show(struct device *dev, struct device_attribute *attr,
			char *buf)
{
	return sysfs_emit(buf, "%x\n", pt_cpus_cap(attr - cap_files));
}

static ssize_t max_nonturbo_ratio_show(struct device *dev,
				       struct device_attribute *attr, char *buf)
{
	u64 info;

	if (rdmsrq_safe(MSR_PLATFORM_INFO, &info))
		info = 0;
	return sysfs_emit(buf, "%llu\n", FIELD_GET(PLATFORM_INFO_RATIO, info));
}
static DEVICE_ATTR_RO(max_nonturbo_ratio);

static ssize_t tsc_art_ratio_show(struct device *dev,
				  struct device_attribute *attr, char *buf)
{
	u32 denominator = 0, numerator = 0, ecx, edx;

	if (boot_cpu_data.cpuid_level >= CPUID_TSC_RATIO)
		cpuid(CPUID_TSC_RATIO, &denominator, &numerator, &ecx, &edx);
	return sysfs_emit(buf, "%u:%u\n", numerator, denominator);
}
static DEVICE_ATTR_RO(tsc_art_ratio);

PMU_FORMAT_ATTR(lossless, "config1:" __stringify(PT_LOSSLESS_BIT));
PMU_FORMAT_ATTR(psb_on_start, "config1:" __stringify(PT_PSB_ON_START_BIT));
PMU_FORMAT_ATTR(cr3_pid, "config1:" __stringify(PT_CR3_PID_SHIFT) "-63");
PMU_FORMAT_ATTR(cr3, "config2:0-63");

static struct attribute *term_attrs[] = {
	&format_attr_lossless.attr,
	&format_attr_psb_on_start.attr,
	&format_attr_cr3_pid.attr,
	&format_attr_cr3.attr,
	NULL
};

static struct attribute *field_attrs[PT_NR_FIELDS + ARRAY_SIZE(term_attrs)];
static struct attribute *cap_attrs[PT_NR_CAPS + 1];
static struct attribute *timing_attrs[] = {
	&dev_attr_max_nonturbo_ratio.attr,
	&dev_attr_tsc_art_ratio.attr,
	NULL
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = field_attrs,
};

static const struct attribute_group caps_group = {
	.name = "caps",
	.attrs = cap_attrs,
};

static const struct attribute_group timing_group = {
	.attrs = timing_attrs,
};

static const struct attribute_group *groups[] = {
	&format_group,
	&caps_group,
	&timing_group,
	NULL
};

static struct attribute *
init_file(struct device_attribute *file, const char *name,
	  ssize_t (*show)(struct device *, struct device_attribute *, char *))
{
	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->show = show;
	return &file->attr;
}

const struct attribute_group **pt_sysfs_groups(void)
{
	unsigned int i;

	for (i = 0; i < PT_NR_FIELDS; i++)
		field_attrs[i] = init_file(&field_files[i], pt_fields[i].name,
					   field_show);
	memcpy(field_attrs + PT_NR_FIELDS, term_attrs, sizeof(term_attrs));
	for (i = 0; i < PT_NR_CAPS; i++)
		cap_attrs[i] = init_file(&cap_files[i], pt_cap_name(i), cap_show);
	return groups;
}
