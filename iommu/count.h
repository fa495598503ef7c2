/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic of a 48-bit counter. This also compiles in user space. */
#ifndef PMUEXT_IOMMU_COUNT_H
#define PMUEXT_IOMMU_COUNT_H

#include <linux/bits.h>
#include <linux/types.h>

#define AMDVI_COUNT_MASK	GENMASK_ULL(47, 0)
#define AMDVI_CARRY		BIT_ULL(32)

/*
 * The count when @low was read, between the two reads of the high half. If they
 * differ, @low tells on which side of the carry it was, so nothing is read again.
 */
static inline u64 amdvi_count_join(u32 high_before, u32 low, u32 high_after)
{
	u64 high = low & BIT_ULL(31) ? high_before : high_after;

	return (high << 32 | low) & AMDVI_COUNT_MASK;
}

/* Whether the register was cleared. Between two looks it cannot wrap from so low. */
static inline bool amdvi_count_was_reset(u64 before, u64 now)
{
	return now < before && before <= AMDVI_COUNT_MASK / 2;
}

/**
 * struct amdvi_sample - an event of the built-in PMU, at one moment
 * @collected: what its driver has read at each stop, summed
 * @live: the register, which starts from 0 again after a stop
 */
struct amdvi_sample {
	u64 collected;
	u64 live;
};

/*
 * The built-in driver reads the high half and then the low, so a carry between
 * them is lost. The total then seems to have gone back, by less than a carry.
 */
static inline u64 amdvi_count_between(const struct amdvi_sample *from,
				      const struct amdvi_sample *to)
{
	u64 collected = to->collected - from->collected;
	u64 count = (collected + to->live - from->live) & AMDVI_COUNT_MASK;

	if (collected && count > AMDVI_COUNT_MASK - AMDVI_CARRY)
		count += AMDVI_CARRY;
	return count & AMDVI_COUNT_MASK;
}

#endif /* PMUEXT_IOMMU_COUNT_H */
