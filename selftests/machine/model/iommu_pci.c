// SPDX-License-Identifier: GPL-2.0
/* The PCI functions of the IOMMUs, and of the devices that they serve. */
#include <linux/pci_regs.h>
#include <string.h>

#include "bochs.h"
#include "iommu.h"

#define VENDOR_AMD		0x1022
#define DEVICE_IOMMU		0x1481
#define DEVICE_DUMMY		0x1485
#define CLASS_IOMMU		0x080600
#define CLASS_INSTRUMENTATION	0x130000
#define MULTIFUNCTION		0x80
#define MSI_CAPABILITY		0x60
/* The IOMMU's own capability, which says that the features register is there. */
#define CAPABILITY_HEADER	(0x080b0000 | MSI_CAPABILITY << 8 | PCI_CAP_ID_SECDEV)
#define BASE_ENABLE		BIT(0)

struct function {
	bool present;
	u8 bytes[PCI_CFG_SPACE_SIZE];
	u8 writable[PCI_CFG_SPACE_SIZE];
};

/* Bus 0, by device ID. */
static struct function functions[256];

static void put(u8 *bytes, u32 offset, u32 value)
{
	memcpy(bytes + offset, &value, sizeof(value));
}

static struct function *add_function(u32 id, u32 device, u32 class)
{
	struct function *function = &functions[id];

	function->present = true;
	put(function->bytes, PCI_VENDOR_ID, device << 16 | VENDOR_AMD);
	put(function->bytes, PCI_CLASS_REVISION, class << 8);
	put(function->writable, PCI_COMMAND, PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE);
	return function;
}

static void add_iommu(u32 n)
{
	struct function *iommu = add_function(IOMMU_ID(n), DEVICE_IOMMU, CLASS_IOMMU);

	put(iommu->bytes, PCI_COMMAND, PCI_STATUS_CAP_LIST << 16);
	put(iommu->bytes, PCI_CAPABILITY_LIST, IOMMU_CAPABILITY);
	put(iommu->bytes, IOMMU_CAPABILITY, CAPABILITY_HEADER);
	put(iommu->bytes, IOMMU_CAPABILITY + 4,
	    (IOMMU_MMIO_START + n * IOMMU_MMIO_SIZE) | BASE_ENABLE);

	/* The kernel insists on MSI, though none ever comes. */
	put(iommu->bytes, MSI_CAPABILITY, PCI_CAP_ID_MSI);
	put(iommu->writable, MSI_CAPABILITY, PCI_MSI_FLAGS_ENABLE << 16);
	memset(iommu->writable + MSI_CAPABILITY + PCI_MSI_ADDRESS_LO, 0xff, 6);

	for (u32 i = 0; i < NR_ENDPOINT_FUNCTIONS; i++)
		add_function(ENDPOINT_ID(n) + i, DEVICE_DUMMY, CLASS_INSTRUMENTATION);
	functions[ENDPOINT_ID(n)].bytes[PCI_HEADER_TYPE] = MULTIFUNCTION;
}

static bool config_access(u32 id, u32 offset, u8 *data, u32 size, bool write)
{
	struct function *function = &functions[id % ARRAY_SIZE(functions)];

	if (id >= ARRAY_SIZE(functions) || !function->present)
		return false;

	for (u32 i = 0; i < size && offset + i < PCI_CFG_SPACE_SIZE; i++) {
		u8 *byte = &function->bytes[offset + i];

		if (write)
			*byte ^= (*byte ^ data[i]) & function->writable[offset + i];
		else
			data[i] = *byte;
	}
	return true;
}

void iommu_pci_init(void)
{
	for (u32 n = 0; n < nr_iommus; n++)
		add_iommu(n);
	bochs_share_pci(config_access);
}
