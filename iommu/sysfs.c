// SPDX-License-Identifier: GPL-2.0
/* The files of an IOMMU's PMUs. Formats and event names follow the built-in PMU. */
#include <linux/pci.h>

#include "compat/compat.h"
#include "ivrs.h"
#include "sysfs.h"
#include "unit.h"

#define DEVICE_LINE_SIZE	sizeof("0000:00:00.0 0x0000")

PMU_FORMAT_ATTR(csource, "config:0-7");
PMU_FORMAT_ATTR(devid, "config:8-23");
PMU_FORMAT_ATTR(domid, "config:24-39");
PMU_FORMAT_ATTR(pasid, "config:40-59");
PMU_FORMAT_ATTR(devid_mask, "config1:0-15");
PMU_FORMAT_ATTR(domid_mask, "config1:16-31");
PMU_FORMAT_ATTR(pasid_mask, "config1:32-51");

static struct attribute *format_attrs[] = {
	&format_attr_csource.attr,
	&format_attr_devid.attr,
	&format_attr_domid.attr,
	&format_attr_pasid.attr,
	&format_attr_devid_mask.attr,
	&format_attr_domid_mask.attr,
	&format_attr_pasid_mask.attr,
	NULL
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
};

static ssize_t source_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "csource=0x%02llx\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->id);
}

#define EVENT(name, source)	PMU_EVENT_ATTR_ID(name, source_show, source)

#define EVENTS(prefix) {				\
	EVENT(prefix##mem_pass_untrans, 0x01),		\
	EVENT(prefix##mem_pass_pretrans, 0x02),		\
	EVENT(prefix##mem_pass_excl, 0x03),		\
	EVENT(prefix##mem_target_abort, 0x04),		\
	EVENT(prefix##mem_trans_total, 0x05),		\
	EVENT(prefix##mem_iommu_tlb_pte_hit, 0x06),	\
	EVENT(prefix##mem_iommu_tlb_pte_mis, 0x07),	\
	EVENT(prefix##mem_iommu_tlb_pde_hit, 0x08),	\
	EVENT(prefix##mem_iommu_tlb_pde_mis, 0x09),	\
	EVENT(prefix##mem_dte_hit, 0x0a),		\
	EVENT(prefix##mem_dte_mis, 0x0b),		\
	EVENT(prefix##page_tbl_read_tot, 0x0c),		\
	EVENT(prefix##page_tbl_read_nst, 0x0d),		\
	EVENT(prefix##page_tbl_read_gst, 0x0e),		\
	EVENT(prefix##int_dte_hit, 0x0f),		\
	EVENT(prefix##int_dte_mis, 0x10),		\
	EVENT(prefix##cmd_processed, 0x11),		\
	EVENT(prefix##cmd_processed_inv, 0x12),		\
	EVENT(prefix##tlb_inv, 0x13),			\
	EVENT(prefix##ign_rd_wr_mmio_1ff8h, 0x14),	\
	EVENT(prefix##vapic_int_non_guest, 0x15),	\
	EVENT(prefix##vapic_int_guest, 0x16),		\
	EVENT(prefix##smi_recv, 0x17),			\
	EVENT(prefix##smi_blk, 0x18),			\
	NULL						\
}

static struct attribute *own_events[] = EVENTS(vi_);
static struct attribute *alias_events[] = EVENTS();

static const struct attribute_group own_event_group = {
	.name = "events",
	.attrs = own_events,
};

static const struct attribute_group alias_event_group = {
	.name = "events",
	.attrs = alias_events,
};

static struct amdvi_unit *unit_of(const struct device *dev)
{
	return amdvi_unit_of(dev_get_drvdata(dev));
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(unit_of(dev)->cpu));
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *cpumask_attrs[] = {
	&dev_attr_cpumask.attr,
	NULL
};

static const struct attribute_group cpumask_group = {
	.attrs = cpumask_attrs,
};

static ssize_t mode_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", READ_ONCE(unit_of(dev)->mode)->name);
}
static DEVICE_ATTR_RO(mode);

static ssize_t pci_address_show(struct device *dev, struct device_attribute *attr,
				char *buf)
{
	return sysfs_emit(buf, "%s\n", pci_name(unit_of(dev)->hardware.pci));
}
static DEVICE_ATTR_RO(pci_address);

static ssize_t counters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct amdvi_unit *unit = unit_of(dev);

	amdvi_read_locks(&unit->hardware);
	return sysfs_emit(buf, "%u\n", READ_ONCE(unit->mode)->capacity(unit));
}
static DEVICE_ATTR_RO(counters);

/* Returns the length of the line, which is 0 for another IOMMU's device. */
static size_t format_device(const struct amdvi_unit *unit, struct pci_dev *pci, char *line)
{
	int segment = pci_domain_nr(pci->bus);
	u16 requester;

	if (segment > U16_MAX || pci == unit->hardware.pci ||
	    ivrs_find(unit->ivrs, segment, pci_dev_id(pci), &requester) != unit->number)
		return 0;
	return scnprintf(line, DEVICE_LINE_SIZE + 1, "%s 0x%04x\n", pci_name(pci), requester);
}

/* Binary, because one IOMMU can serve more virtual functions than fit a page. */
static ssize_t devices_read(struct file *file, struct kobject *kobj,
			    PMUEXT_BIN_CONST struct bin_attribute *attr, char *buf, loff_t offset,
			    size_t size)
{
	const struct amdvi_unit *unit = unit_of(kobj_to_dev(kobj));
	struct pci_dev *pci = NULL;
	size_t done = 0;

	for_each_pci_dev(pci) {
		char line[DEVICE_LINE_SIZE + 1];
		size_t length = format_device(unit, pci, line);
		size_t skipped = min_t(loff_t, offset, length);

		length = min(length - skipped, size - done);
		memcpy(buf + done, line + skipped, length);
		offset -= skipped;
		done += length;
		cond_resched();
	}
	return done;
}
static BIN_ATTR_RO(devices, 0);

static struct attribute *unit_attrs[] = {
	&dev_attr_mode.attr,
	&dev_attr_pci_address.attr,
	&dev_attr_counters.attr,
	NULL
};

static PMUEXT_BIN_CONST struct bin_attribute *unit_bin_attrs[] = {
	&bin_attr_devices,
	NULL
};

static const struct attribute_group unit_group = {
	.attrs = unit_attrs,
	.bin_attrs = unit_bin_attrs,
};

const struct attribute_group *amdvi_own_groups[] = {
	&format_group,
	&own_event_group,
	&cpumask_group,
	&unit_group,
	NULL
};

const struct attribute_group *amdvi_alias_groups[] = {
	&format_group,
	&alias_event_group,
	&cpumask_group,
	NULL
};
