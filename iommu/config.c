// SPDX-License-Identifier: GPL-2.0
/* Between an event's terms and a counter's settings. The layout is ABI. */
#include <linux/bits.h>

#include "config.h"

#define SOURCE_BITS		GENMASK_ULL(7, 0)
#define CONFIG_RESERVED		GENMASK_ULL(63, 60)
#define CONFIG1_RESERVED	GENMASK_ULL(63, 52)

static const struct {
	u8 id_shift;
	u8 mask_shift;
	u8 width;
} terms[AMDVI_NR_FILTERS] = {
	[AMDVI_DEVICE]	= {  8,  0, 16 },
	[AMDVI_DOMAIN]	= { 24, 16, 16 },
	[AMDVI_PASID]	= { 40, 32, 20 },
};

const char *amdvi_config_parse(struct amdvi_config *config, const u64 *words,
			       unsigned int pasid_bits)
{
	unsigned int i;

	if (words[0] & CONFIG_RESERVED || words[1] & CONFIG1_RESERVED)
		return "config, config1: a reserved bit is set";

	config->source = words[0] & SOURCE_BITS;
	if (!config->source || config->source > AMDVI_LAST_SOURCE)
		return "csource: unknown; allowed: 0x01-0x18";

	for (i = 0; i < AMDVI_NR_FILTERS; i++) {
		u32 field = BIT_ULL(terms[i].width) - 1;
		u32 real = i == AMDVI_PASID ? BIT_ULL(pasid_bits) - 1 : field;
		u32 id = words[0] >> terms[i].id_shift & field;
		u32 mask = words[1] >> terms[i].mask_shift & field;

		if (id && !mask)
			mask = field;
		if (id & mask & ~real)
			return "pasid: wider than this IOMMU's PASIDs";

		config->id[i] = id & mask;
		config->mask[i] = mask & real;
	}
	return NULL;
}

void amdvi_config_format(const struct amdvi_config *config, u64 *words)
{
	unsigned int i;

	words[0] = config->source;
	words[1] = 0;
	for (i = 0; i < AMDVI_NR_FILTERS; i++) {
		words[0] |= (u64)config->id[i] << terms[i].id_shift;
		words[1] |= (u64)config->mask[i] << terms[i].mask_shift;
	}
}
