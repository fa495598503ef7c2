/* SPDX-License-Identifier: GPL-2.0 */
/* AMD IOMMUs that translate nothing, but count as if they did. */
#ifndef MODEL_IOMMU_H
#define MODEL_IOMMU_H

#include "types.h"

#define MAX_IOMMUS		8
#define MAX_BANKS		32
#define MAX_BANK_COUNTERS	8

#define IOMMU_MMIO_START	0xfd000000ULL
#define IOMMU_MMIO_SIZE		0x80000
#define IOMMU_CAPABILITY	0x40
#define IOMMU_REG_CONTROL	0x18
/* The PASID's width, performance counters, and the command that invalidates everything. */
#define IOMMU_FEATURES		((iommu_pasid_bits - 1) << 32 | BIT(9) | BIT(6))

/*
 * Device IDs on bus 0.  The IOMMUs' own run backwards, so that their order on
 * the bus is not that of the table.  Each serves three functions, of which the
 * last appears to it as the first.  IOMMU 0 also serves the chipset, from ID 0.
 */
#define IOMMU_ID(n)		((0x0f - (n)) << 3)
#define ENDPOINT_ID(n)		((0x10 + (n)) << 3)
#define NR_ENDPOINT_FUNCTIONS	3
#define LAST_CHIPSET_ID		0x3f

enum iommu_filter {
	FILTER_PASID,
	FILTER_DOMAIN,
	FILTER_DEVICE,
	NR_FILTERS
};

struct iommu_counter {
	u64 count;
	u64 source;
	u64 match[NR_FILTERS];
	u64 report;
};

struct iommu {
	u64 banks;
	u64 bank_counters;
	u64 locks[NR_FILTERS];
	u64 dead;
	u64 events;

	/* From here on, things are lost in a reset. */
	u32 control[0x30 / 4];
	u32 rings[0x20 / 4];
	struct iommu_counter counters[MAX_BANKS][MAX_BANK_COUNTERS];
};

extern struct iommu iommus[MAX_IOMMUS];
extern u64 nr_iommus, iommu_pasid_bits;

/* iommu.c */
void iommu_init(void);
void iommu_reset(void);

/* iommu_counter.c: @offset is from the first counter, and a multiple of 4. */
u32 iommu_counter_read(struct iommu *iommu, u32 offset);
void iommu_counter_write(struct iommu *iommu, u32 offset, u32 value);
/* Delivers the steady traffic that is due.  Comes before any look or change. */
void iommu_catch_up(void);

/* iommu_pci.c */
void iommu_pci_init(void);

/* ivrs.c: returns a new ACPI root pointer's address, or 0 for the BIOS's. */
u64 ivrs_install(u64 address);

#endif /* MODEL_IOMMU_H */
