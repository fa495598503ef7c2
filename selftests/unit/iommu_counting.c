// SPDX-License-Identifier: GPL-2.0
/* An IOMMU event's terms, and the arithmetic of its counter. */
#include <string.h>

#include "../../iommu/config.c"
#include "../../iommu/count.h"
#include "ktap.h"
#include "seed.h"

#define ROUNDS	100000
#define SOURCE	5

static struct amdvi_config config;

static const char *parse(u64 word, u64 word1, unsigned int pasid_bits)
{
	return amdvi_config_parse(&config, (u64[]){ word, word1 }, pasid_bits);
}

static bool refuses(u64 word, u64 word1, const char *term)
{
	const char *why = parse(word, word1, 16);

	return why && !strncmp(why, term, strlen(term));
}

static bool only_filter_is(enum amdvi_filter filter, u32 id, u32 mask)
{
	struct amdvi_config expected = { .source = SOURCE };

	expected.id[filter] = id;
	expected.mask[filter] = mask;
	return !memcmp(&config, &expected, sizeof(config));
}

static void test_terms(void)
{
	ktap_result(!parse(SOURCE, 0, 16) && only_filter_is(AMDVI_DEVICE, 0, 0),
		    "a source alone has no filter");
	ktap_result(!parse(SOURCE | 0x4100 << 8, 0, 16) &&
		    only_filter_is(AMDVI_DEVICE, 0x4100, 0xffff), "an ID alone means that ID");
	ktap_result(!parse(SOURCE, 0xffff0000, 16) && only_filter_is(AMDVI_DOMAIN, 0, 0xffff),
		    "a mask alone means ID 0");
	ktap_result(!parse(SOURCE | 0x83 << 8, 0xfff8, 16) &&
		    only_filter_is(AMDVI_DEVICE, 0x80, 0xfff8), "an ID is cut to its mask");
	ktap_result(!parse(SOURCE | 7ULL << 40, 0, 16) && only_filter_is(AMDVI_PASID, 7, 0xffff) &&
		    !parse(SOURCE | 7ULL << 40, 0, 20) && only_filter_is(AMDVI_PASID, 7, 0xfffff),
		    "a PASID's mask is as wide as the IOMMU's");
	ktap_result(refuses(SOURCE | 0x10000ULL << 40, 0, "pasid"), "a wider PASID is refused");
	ktap_result(refuses(0, 0, "csource") && refuses(0x19, 0, "csource") && !parse(0x18, 0, 16),
		    "sources are 0x01 to 0x18");
	ktap_result(refuses(SOURCE | BIT_ULL(60), 0, "config") &&
		    refuses(SOURCE, BIT_ULL(52), "config"), "reserved bits are refused");
}

static u64 random_bits(unsigned int bits)
{
	return ((u64)random() << 33 ^ (u64)random() << 11 ^ random()) & (BIT_ULL(bits) - 1);
}

static bool survives_formatting(void)
{
	struct amdvi_config first;
	u64 words[2];

	if (parse(SOURCE | random_bits(52) << 8, random_bits(random_below(53)), 20))
		return false;
	first = config;
	amdvi_config_format(&first, words);
	return !parse(words[0], words[1], 20) && !memcmp(&first, &config, sizeof(config));
}

/* Just before a carry, which half of the time is also the wrap. */
static u64 near_carry(void)
{
	u64 high = random_below(2) ? random_bits(16) : 0;

	return ((high << 32) - random_bits(random_below(31))) & AMDVI_COUNT_MASK;
}

static u64 later(u64 count)
{
	return (count + random_bits(random_below(31))) & AMDVI_COUNT_MASK;
}

static unsigned int carries, tears;

static bool joins_exactly(void)
{
	u64 before = near_carry(), during = later(before), after = later(during);

	carries += before >> 32 != after >> 32;
	return amdvi_count_join(before >> 32, during, after >> 32) == during;
}

/* The built-in driver stops and restarts the counter between two of our samples. */
static bool repairs_stop(void)
{
	struct amdvi_sample from = { random_bits(60), near_carry() }, to;
	u64 high_read = later(from.live), low_read = later(high_read);
	u64 torn = (high_read & ~GENMASK_ULL(31, 0)) | (u32)low_read;

	to = (struct amdvi_sample){ from.collected + torn, later(0) };
	tears += torn != low_read;

	/* A stop that collects nothing cannot be seen, nor can its tear. */
	return !torn || amdvi_count_between(&from, &to) ==
			((low_read - from.live) & AMDVI_COUNT_MASK) + to.live;
}

static bool counts_across_wrap(void)
{
	u64 count = random_below(2) ? random_bits(48) : AMDVI_COUNT_MASK - random_bits(32);
	struct amdvi_sample from = { random_bits(60), random_bits(48) };
	struct amdvi_sample to = { from.collected, (from.live + count) & AMDVI_COUNT_MASK };

	return amdvi_count_between(&from, &to) == count;
}

static bool always(bool (*property)(void))
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		if (!property())
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	ktap_plan(13);
	test_terms();
	ktap_result(amdvi_count_was_reset(1000, 3) && !amdvi_count_was_reset(1000, 1000) &&
		    !amdvi_count_was_reset(AMDVI_COUNT_MASK - 1000, 3),
		    "a register that goes back was reset, unless it was near its wrap");

	seed_from_arguments(argc, argv);
	ktap_result(always(survives_formatting), "the built-in PMU is given the same filters");
	ktap_result(always(joins_exactly) && carries > ROUNDS / 10,
		    "three reads give a true count, whatever carry comes between them");
	ktap_result(always(repairs_stop) && tears > ROUNDS / 10,
		    "a torn stop of the built-in driver is repaired");
	ktap_result(always(counts_across_wrap), "with no stop, any count under 2^48 is exact");
	ktap_finish();
}
