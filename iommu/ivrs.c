// SPDX-License-Identifier: GPL-2.0
/* The firmware's table of IOMMUs. No length in it is trusted. */
#include "ivrs.h"

#define TABLE_HEADER_SIZE	48
#define BLOCK_MIN_SIZE		4

enum block_type {
	BLOCK_LEGACY		= 0x10,
	BLOCK_FEATURES		= 0x11,
	BLOCK_MIXED		= 0x40,
};

enum entry_type {
	ENTRY_ALL		= 0x01,
	ENTRY_ONE		= 0x02,
	ENTRY_RANGE		= 0x03,
	ENTRY_RANGE_END		= 0x04,
	ENTRY_ALIASED_ONE	= 0x42,
	ENTRY_ALIASED_RANGE	= 0x43,
	ENTRY_EXTENDED_ONE	= 0x46,
	ENTRY_EXTENDED_RANGE	= 0x47,
	ENTRY_FIRST_VARIABLE	= 0x80,
	ENTRY_ACPI_DEVICE	= 0xf0,
};

/* The last byte of this much is the length of the rest. */
#define ACPI_DEVICE_FIXED_SIZE	22

/* Only an aliased entry is long enough to have @alias. */
struct entry {
	u8 type;
	u16 id;
	u8 unused[2];
	u16 alias;
} __packed;

/* Returns 0 for a block that describes no IOMMU. */
static u32 header_size(const struct ivrs_iommu *block)
{
	switch (block->type) {
	case BLOCK_LEGACY:
		return 24;
	case BLOCK_FEATURES:
	case BLOCK_MIXED:
		return 40;
	}
	return 0;
}

/* Returns 0 if it is unknown, or more than is @left. */
static u32 entry_size(const u8 *entry, u32 left)
{
	u32 size = 0;

	if (entry[0] < ENTRY_FIRST_VARIABLE)
		size = 4 << (entry[0] >> 6);
	else if (entry[0] == ENTRY_ACPI_DEVICE && left >= ACPI_DEVICE_FIXED_SIZE)
		size = ACPI_DEVICE_FIXED_SIZE + entry[ACPI_DEVICE_FIXED_SIZE - 1];
	return size <= left ? size : 0;
}

static bool refuse(struct ivrs *ivrs, const char *damage, u32 offset)
{
	*ivrs = (struct ivrs){ .damage = damage, .damage_offset = offset };
	return false;
}

static bool check_blocks(struct ivrs *ivrs, const u8 *table, u32 length)
{
	const struct ivrs_iommu *block;
	u32 at;

	if (length < TABLE_HEADER_SIZE)
		return refuse(ivrs, "its header is cut short", length);

	for (at = TABLE_HEADER_SIZE; at < length; at += block->length) {
		block = (const void *)(table + at);
		if (length - at < BLOCK_MIN_SIZE || block->length > length - at)
			return refuse(ivrs, "a block runs past its end", at);
		if (block->length < BLOCK_MIN_SIZE || block->length < header_size(block))
			return refuse(ivrs, "a block is shorter than its own header", at);
	}
	return true;
}

/* The kernel goes by the last layout in which it finds the first IOMMU. */
static u8 chosen_type(const u8 *table, u32 length)
{
	const struct ivrs_iommu *block, *chosen = NULL;
	u32 at;

	for (at = TABLE_HEADER_SIZE; at < length; at += block->length) {
		block = (const void *)(table + at);
		if (block->type > BLOCK_MIXED)
			break;
		if (header_size(block) && (!chosen || chosen->id == block->id))
			chosen = block;
	}
	return chosen ? chosen->type : BLOCK_LEGACY;
}

static bool add_iommu(struct ivrs *ivrs, const struct ivrs_iommu *block, u32 offset)
{
	u32 at, size;

	for (at = header_size(block); at < block->length; at += size) {
		size = entry_size((const u8 *)block + at, block->length - at);
		if (!size)
			return refuse(ivrs, "a device entry is unknown or cut short",
				      offset + at);
	}

	if (ivrs->nr_iommus == IVRS_MAX_IOMMUS)
		return refuse(ivrs, "it has more than 32 IOMMUs", offset);
	ivrs->iommus[ivrs->nr_iommus++] = block;
	return true;
}

bool ivrs_open(struct ivrs *ivrs, const void *table, u32 length)
{
	const struct ivrs_iommu *block;
	u8 type;
	u32 at;

	*ivrs = (struct ivrs){};
	if (!check_blocks(ivrs, table, length))
		return false;

	type = chosen_type(table, length);
	for (at = TABLE_HEADER_SIZE; at < length; at += block->length) {
		block = table + at;
		if (block->type == type && !add_iommu(ivrs, block, at))
			return false;
	}
	return true;
}

static bool is_aliased(const struct entry *entry)
{
	return entry->type == ENTRY_ALIASED_ONE || entry->type == ENTRY_ALIASED_RANGE;
}

static bool serves(const struct ivrs_iommu *block, u16 id, u16 *requester)
{
	const struct entry *range = NULL;
	bool served = false;
	u32 at = header_size(block);

	while (at < block->length) {
		const struct entry *entry = (const void *)block + at, *hit = NULL;

		switch (entry->type) {
		case ENTRY_ALL:
			hit = entry;
			break;
		case ENTRY_ONE:
		case ENTRY_ALIASED_ONE:
		case ENTRY_EXTENDED_ONE:
			hit = entry->id == id ? entry : NULL;
			break;
		case ENTRY_RANGE:
		case ENTRY_ALIASED_RANGE:
		case ENTRY_EXTENDED_RANGE:
			range = entry;
			break;
		case ENTRY_RANGE_END:
			hit = range && range->id <= id && id <= entry->id ? range : NULL;
			break;
		}

		served |= !!hit;
		if (hit && is_aliased(hit))
			*requester = hit->alias;
		at += entry_size((const u8 *)entry, block->length - at);
	}
	return served;
}

/* Where blocks overlap, the last one has the device. */
int ivrs_find(const struct ivrs *ivrs, u16 segment, u16 id, u16 *requester)
{
	unsigned int i;
	int found = -1;

	*requester = id;
	for (i = 0; i < ivrs->nr_iommus; i++) {
		if (ivrs->iommus[i]->segment == segment &&
		    serves(ivrs->iommus[i], id, requester))
			found = i;
	}
	return found;
}
