/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of one IOMMU's counters. */
#ifndef PMUEXT_IOMMU_HARDWARE_H
#define PMUEXT_IOMMU_HARDWARE_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include "config.h"

#define AMDVI_MAX_BANKS	64
#define AMDVI_SEED	1

struct ivrs_iommu;

/**
 * struct amdvi_hardware - one IOMMU, as found at load
 * @pci: its own function, which is not bound
 * @registers: mapped but not reserved, since they are the kernel's
 * @locked_banks: as last read
 * @banks: how many there are
 * @bank_counters: how many each has
 * @pasid_bits: the width of a PASID
 */
struct amdvi_hardware {
	struct pci_dev *pci;
	void __iomem *registers;
	u64 locked_banks;
	unsigned int banks;
	unsigned int bank_counters;
	unsigned int pasid_bits;
};

struct amdvi_slot {
	u8 bank;
	u8 counter;
};

/* In the order in which the built-in driver hands them out. */
static inline struct amdvi_slot amdvi_slot_next(const struct amdvi_hardware *hardware,
						struct amdvi_slot slot)
{
	if (++slot.counter < hardware->bank_counters)
		return slot;
	return (struct amdvi_slot){ .bank = slot.bank + 1 };
}

#define for_each_amdvi_slot(slot, hardware)					\
	for ((slot) = (struct amdvi_slot){}; (slot).bank < (hardware)->banks;	\
	     (slot) = amdvi_slot_next(hardware, slot))

/* Returns why the IOMMU cannot be used, or NULL. It writes no register. */
const char *amdvi_hardware_open(struct amdvi_hardware *hardware,
				const struct ivrs_iommu *entry);
void amdvi_hardware_close(struct amdvi_hardware *hardware);

/* The rest work in any context. */
void amdvi_read_locks(struct amdvi_hardware *hardware);

/* Its filters cannot be written, and may hold anything. */
static inline bool amdvi_slot_is_locked(const struct amdvi_hardware *hardware,
					struct amdvi_slot slot)
{
	return READ_ONCE(hardware->locked_banks) & BIT_ULL(slot.bank);
}

void amdvi_slot_start(const struct amdvi_hardware *hardware, struct amdvi_slot slot,
		      const struct amdvi_config *config);
void amdvi_slot_stop(const struct amdvi_hardware *hardware, struct amdvi_slot slot);

/* Returns 0 for a counter that is stopped. */
u32 amdvi_slot_source(const struct amdvi_hardware *hardware, struct amdvi_slot slot);

/* Returns 0 for one that is powered down, or out of reach. */
u64 amdvi_slot_read(const struct amdvi_hardware *hardware, struct amdvi_slot slot);

/* Make a started counter other than 0, and return what it then reads. */
u64 amdvi_slot_seed(const struct amdvi_hardware *hardware, struct amdvi_slot slot);

#endif /* PMUEXT_IOMMU_HARDWARE_H */
