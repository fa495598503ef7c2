/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The firmware's table of IOMMUs and their devices, read so as to agree with the
 * kernel's IOMMU driver. This also compiles in user space.
 */
#ifndef PMUEXT_IOMMU_IVRS_H
#define PMUEXT_IOMMU_IVRS_H

#include <linux/compiler.h>
#include <linux/types.h>

/* The kernel's limit too. */
#define IVRS_MAX_IOMMUS	32

/**
 * struct ivrs_iommu - the header of the block that describes one IOMMU
 * @type: its layout; firmware describes each IOMMU in several
 * @flags: unused
 * @length: of the block, with its device entries
 * @id: the bus, device and function of the IOMMU itself
 * @capability: where that function's configuration space tells of it
 * @base: the physical address of its registers
 * @segment: the PCI domain of it and of its devices
 */
struct ivrs_iommu {
	u8 type;
	u8 flags;
	u16 length;
	u16 id;
	u16 capability;
	u64 base;
	u16 segment;
} __packed;

/**
 * struct ivrs - a table that has been checked
 * @iommus: in the kernel's order; they point into the table
 * @nr_iommus: how many
 * @damage: what is wrong with the table, or NULL
 * @damage_offset: where
 */
struct ivrs {
	const struct ivrs_iommu *iommus[IVRS_MAX_IOMMUS];
	unsigned int nr_iommus;
	const char *damage;
	u32 damage_offset;
};

/* Returns whether the table is sound. It must stay as it is while @ivrs is used. */
bool ivrs_open(struct ivrs *ivrs, const void *table, u32 length);

/*
 * Returns the number of the IOMMU that serves a device, or -1. @requester is set
 * to the ID that its requests bear when they arrive there.
 */
int ivrs_find(const struct ivrs *ivrs, u16 segment, u16 id, u16 *requester);

#endif /* PMUEXT_IOMMU_IVRS_H */
