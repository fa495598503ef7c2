/* SPDX-License-Identifier: GPL-2.0 */
/* What an event asks a counter to count. This also compiles in user space. */
#ifndef PMUEXT_IOMMU_CONFIG_H
#define PMUEXT_IOMMU_CONFIG_H

#include <linux/types.h>

#define AMDVI_LAST_SOURCE	0x18

/* In the order of their registers. */
enum amdvi_filter {
	AMDVI_PASID,
	AMDVI_DOMAIN,
	AMDVI_DEVICE,
	AMDVI_NR_FILTERS
};

/**
 * struct amdvi_config - one counter's settings
 * @source: what it counts
 * @id: has no bit outside its mask, so it does not matter whether the hardware
 *	masks both sides of the comparison
 * @mask: the bits that must agree; 0 turns the filter off
 */
struct amdvi_config {
	u32 source;
	u32 id[AMDVI_NR_FILTERS];
	u32 mask[AMDVI_NR_FILTERS];
};

/* From an event's config and config1. Returns the reason for a refusal, or NULL. */
const char *amdvi_config_parse(struct amdvi_config *config, const u64 *words,
			       unsigned int pasid_bits);

/* The reverse, with each mask spelt out, as the built-in PMU needs it. */
void amdvi_config_format(const struct amdvi_config *config, u64 *words);

#endif /* PMUEXT_IOMMU_CONFIG_H */
