// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "feature.h"
#include "iommu_pmu.h"
#include "pci_lookup.h"
#include "text.h"

static const char *read_attribute(const char *dir, const char *name)
{
	const char *value = sysfs_read(dir, name);

	if (!value)
		text_fail("cannot read %s/%s: %m", dir, name);
	return value;
}

/* With virtual functions, this list outgrows the page that sysfs_read() takes. */
static void read_devices(struct iommu_pmu *pmu, const char *dir)
{
	FILE *file = fopen(xasprintf("%s/devices", dir), "re");
	struct iommu_device **tail = &pmu->devices;
	unsigned int devid;
	char *address;

	while (file && fscanf(file, "%ms %x", &address, &devid) == 2) {
		*tail = xreallocarray(NULL, 1, sizeof(**tail));
		**tail = (struct iommu_device){ pmu, address, devid, NULL };
		tail = &(*tail)->next;
	}
	if (!file || ferror(file))
		text_fail("cannot read %s/devices: %m", dir);
	if (!feof(file))
		text_fail("cannot understand %s/devices", dir);
	fclose(file);
}

static struct iommu_pmu *read_pmu(const char *name)
{
	struct iommu_pmu *pmu = xreallocarray(NULL, 1, sizeof(*pmu));
	const char *dir = xasprintf(PMU_SYSFS "/%s", name);

	*pmu = (struct iommu_pmu){
		.name = name,
		.address = read_attribute(dir, "pci_address"),
		.mode = read_attribute(dir, "mode"),
		.cpumask = read_attribute(dir, "cpumask"),
		.counters = strtoul(read_attribute(dir, "counters"), NULL, 10),
	};
	read_devices(pmu, dir);
	return pmu;
}

const struct iommu_pmu *iommu_pmus_read(void)
{
	struct iommu_pmu *list = NULL, **tail = &list;

	feature_require("amd_iommu");
	for (char **name = sysfs_list(PMU_SYSFS); name && *name; name++) {
		if (strncmp(*name, IOMMU_PMU_PREFIX, strlen(IOMMU_PMU_PREFIX)))
			continue;
		*tail = read_pmu(*name);
		tail = &(*tail)->next;
	}
	if (!list)
		text_fail("there is no " IOMMU_PMU_PREFIX "N in " PMU_SYSFS);
	return list;
}

const struct iommu_device *iommu_find_device(const struct iommu_pmu *pmus, const char *address)
{
	const struct iommu_device *device;

	for (const struct iommu_pmu *pmu = pmus; pmu; pmu = pmu->next) {
		if (!strcmp(pmu->address, address))
			text_fail("%s is the IOMMU of %s; name a device that it serves",
				  address, pmu->name);
		for (device = pmu->devices; device; device = device->next)
			if (!strcmp(device->address, address))
				return device;
	}
	if (sysfs_exists(xasprintf(PCI_SYSFS "/%s/iommu", address)))
		text_fail("%s is behind an IOMMU, but no PMU lists it; see dmesg", address);
	text_fail("%s is behind no IOMMU", address);
}

bool iommu_shares_devid(const struct iommu_device *device, const struct iommu_device *other)
{
	return other != device && other->devid == device->devid;
}

const char *iommu_event_terms(const struct iommu_device *device, const char *event)
{
	/* Without its mask, ID 0 is the same config as no filter. */
	return xasprintf("%s,devid=0x%04x%s", event, device->devid,
			 device->devid ? "" : ",devid_mask=0xffff");
}

const char *iommu_perf_event(const struct iommu_device *device, const char *event)
{
	return xasprintf("%s/%s/", device->pmu->name, iommu_event_terms(device, event));
}
