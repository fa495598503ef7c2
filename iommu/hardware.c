// SPDX-License-Identifier: GPL-2.0
/* The registers of one IOMMU's counters, in 32-bit accesses like the kernel's. */
#include <linux/bitfield.h>
#include <linux/io.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/pci.h>
#include <linux/sizes.h>

#include "count.h"
#include "hardware.h"
#include "ivrs.h"

#define CAPABILITY_BASE		4
#define BASE_ADDRESS		GENMASK_ULL(63, 14)

/* Only an IOMMU with counters has more than the first. */
#define BASIC_SIZE		SZ_16K
#define FULL_SIZE		SZ_512K

#define REG_CONTROL		0x0018
#define CONTROL_ENABLED		BIT(0)
#define REG_FEATURES		0x0030
#define FEATURE_COUNTERS	BIT_ULL(9)
#define FEATURE_LAST_PASID_BIT	GENMASK_ULL(36, 32)
#define REG_SHAPE		0x4000
#define SHAPE_BANK_COUNTERS	GENMASK(10, 7)
#define SHAPE_BANKS		GENMASK(17, 12)
#define REG_LOCKS(filter)	(0x4008 + 8 * (filter))
#define REG_SLOT(slot)		(0x40000 + 0x1000 * (slot).bank + 0x100 * (slot).counter)

/* From REG_SLOT(). */
#define SLOT_COUNT		0x00
#define SLOT_SOURCE		0x08
#define SOURCE_BITS		GENMASK(7, 0)
#define SLOT_MATCH(filter)	(0x10 + 8 * (filter))
#define MATCH_ENABLE		BIT(31)
#define HIGH_HALF		4

static bool function_agrees(struct pci_dev *pci, const struct ivrs_iommu *entry)
{
	int at = entry->capability;
	u32 low, high;
	u8 id;

	return !pci_read_config_byte(pci, at, &id) && id == PCI_CAP_ID_SECDEV &&
	       !pci_read_config_dword(pci, at + CAPABILITY_BASE, &low) &&
	       !pci_read_config_dword(pci, at + CAPABILITY_BASE + HIGH_HALF, &high) &&
	       entry->base && (((u64)high << 32 | low) & BASE_ADDRESS) == entry->base;
}

static const char *read_features(struct amdvi_hardware *hardware, u64 base)
{
	void __iomem *registers = ioremap(base, BASIC_SIZE);
	u64 features;
	u32 control;

	if (!registers)
		return "its registers cannot be mapped";
	control = readl(registers + REG_CONTROL);
	features = lo_hi_readq(registers + REG_FEATURES);
	iounmap(registers);

	if (!(control & CONTROL_ENABLED))
		return "the kernel has not turned it on";
	if (!(features & FEATURE_COUNTERS))
		return "it has no performance counters";

	/* The match register has 16 bits even where PASIDs are not offered. */
	hardware->pasid_bits = clamp_val(FIELD_GET(FEATURE_LAST_PASID_BIT, features) + 1,
					 16, 20);
	return NULL;
}

static const char *map_counters(struct amdvi_hardware *hardware, u64 base)
{
	u32 shape;

	hardware->registers = ioremap(base, FULL_SIZE);
	if (!hardware->registers)
		return "its registers cannot be mapped";

	shape = readl(hardware->registers + REG_SHAPE);
	hardware->banks = FIELD_GET(SHAPE_BANKS, shape);
	hardware->bank_counters = FIELD_GET(SHAPE_BANK_COUNTERS, shape);
	if (hardware->banks && hardware->bank_counters)
		return NULL;

	iounmap(hardware->registers);
	return "it has no performance counters";
}

const char *amdvi_hardware_open(struct amdvi_hardware *hardware,
				const struct ivrs_iommu *entry)
{
	const char *why = "its PCI function disagrees with the IVRS table";

	hardware->pci = pci_get_domain_bus_and_slot(entry->segment, PCI_BUS_NUM(entry->id),
						    entry->id & 0xff);
	if (!hardware->pci)
		return "its PCI function is missing";

	if (function_agrees(hardware->pci, entry))
		why = read_features(hardware, entry->base) ?:
		      map_counters(hardware, entry->base);
	if (why)
		pci_dev_put(hardware->pci);
	return why;
}

void amdvi_hardware_close(struct amdvi_hardware *hardware)
{
	iounmap(hardware->registers);
	pci_dev_put(hardware->pci);
}

void amdvi_read_locks(struct amdvi_hardware *hardware)
{
	unsigned int i;
	u64 locked = 0;

	for (i = 0; i < AMDVI_NR_FILTERS; i++)
		locked |= lo_hi_readq(hardware->registers + REG_LOCKS(i));
	WRITE_ONCE(hardware->locked_banks, locked);
}

/* A counter with no source is powered down and ignores writes, so that comes first. */
void amdvi_slot_start(const struct amdvi_hardware *hardware, struct amdvi_slot slot,
		      const struct amdvi_config *config)
{
	void __iomem *registers = hardware->registers + REG_SLOT(slot);
	unsigned int i;

	writel(config->source, registers + SLOT_SOURCE);
	for (i = 0; i < AMDVI_NR_FILTERS; i++) {
		void __iomem *match = registers + SLOT_MATCH(i);

		if (config->mask[i])
			writel(config->mask[i], match + HIGH_HALF);
		writel(config->mask[i] ? config->id[i] | MATCH_ENABLE : 0, match);
	}
}

void amdvi_slot_stop(const struct amdvi_hardware *hardware, struct amdvi_slot slot)
{
	writel(0, hardware->registers + REG_SLOT(slot) + SLOT_SOURCE);
}

u32 amdvi_slot_source(const struct amdvi_hardware *hardware, struct amdvi_slot slot)
{
	return readl(hardware->registers + REG_SLOT(slot) + SLOT_SOURCE) & SOURCE_BITS;
}

u64 amdvi_slot_read(const struct amdvi_hardware *hardware, struct amdvi_slot slot)
{
	void __iomem *count = hardware->registers + REG_SLOT(slot) + SLOT_COUNT;
	u32 before, low, after;

	before = readl(count + HIGH_HALF);
	low = readl(count);
	after = readl(count + HIGH_HALF);
	return PCI_POSSIBLE_ERROR(after) ? 0 : amdvi_count_join(before, low, after);
}

u64 amdvi_slot_seed(const struct amdvi_hardware *hardware, struct amdvi_slot slot)
{
	writel(AMDVI_SEED, hardware->registers + REG_SLOT(slot) + SLOT_COUNT);
	return amdvi_slot_read(hardware, slot);
}
