// SPDX-License-Identifier: GPL-2.0
#include "bochs.h"
#include "walk.h"

/* Levels count up from 0, where the smallest pages are. */
#define TOP_LEVEL		3
#define LEVEL_SHIFT(level)	(12 + 9 * (level))
#define PHYSICAL_BITS		40

/* The same in both kinds of table. */
#define ENTRY_WRITE		BIT(1)
#define ENTRY_LARGE		BIT(7)
#define ENTRY_ADDRESS		GENMASK(PHYSICAL_BITS - 1, 12)
#define ENTRY_RESERVED		GENMASK(51, PHYSICAL_BITS)

#define PTE_PRESENT		BIT(0)
#define PTE_ACCESSED		BIT(5)
#define PTE_DIRTY		BIT(6)
#define PTE_LARGE_PAT		BIT(12)

#define EPT_READ		BIT(0)
#define EPT_PRESENT		GENMASK(2, 0)
#define EPT_TABLE_RESERVED	GENMASK(7, 3)
#define EPT_ACCESSED		BIT(8)
#define EPT_DIRTY		BIT(9)
#define EPT_RESERVED_TYPES	(BIT(2) | BIT(3) | BIT(7))
#define EPT_POINTER_HAS_FLAGS	BIT(6)

static u64 entry_address(u64 parent, u64 address, int level)
{
	return (parent & ENTRY_ADDRESS) + (address >> LEVEL_SHIFT(level)) % 512 * sizeof(u64);
}

static u64 read_entry(u64 physical)
{
	u64 entry;

	bochs_physical_read(physical, &entry, sizeof(entry));
	return entry;
}

static bool is_leaf(u64 entry, int level)
{
	return !level || (level < TOP_LEVEL && entry & ENTRY_LARGE);
}

static u64 offset_mask(int level)
{
	return BIT(LEVEL_SHIFT(level)) - 1;
}

static u64 leaf_target(u64 entry, u64 address, int level)
{
	return (entry & ENTRY_ADDRESS & ~offset_mask(level)) | (address & offset_mask(level));
}

static bool ept_is_misconfigured(u64 entry, int level)
{
	if (entry & ENTRY_RESERVED || (entry & ENTRY_WRITE && !(entry & EPT_READ)))
		return true;
	if (!is_leaf(entry, level))
		return entry & EPT_TABLE_RESERVED;
	return entry & ENTRY_ADDRESS & offset_mask(level) ||
	       BIT(FIELD(entry, 5, 3)) & EPT_RESERVED_TYPES;
}

/* Translates walk->address. */
static const char *ept_obstacle(const struct walk *walk, bool write, u64 *physical)
{
	u64 entry = walk->ept_pointer, on_every_level = ~0ULL;
	int level = TOP_LEVEL + 1;

	*physical = walk->address;
	if (!walk->ept_pointer)
		return NULL;

	do {
		entry = read_entry(entry_address(entry, walk->address, --level));
		if (!(entry & EPT_PRESENT))
			return "EPT violation (not present)";
		if (ept_is_misconfigured(entry, level))
			return "EPT misconfiguration";
		on_every_level &= entry;
	} while (!is_leaf(entry, level));
	*physical = leaf_target(entry, walk->address, level);

	if (!(on_every_level & EPT_READ))
		return "EPT violation (not readable)";
	if (write && !(on_every_level & ENTRY_WRITE))
		return "EPT violation (not writable)";
	if (!(walk->ept_pointer & EPT_POINTER_HAS_FLAGS))
		return NULL;
	if (!(on_every_level & EPT_ACCESSED))
		return "EPT accessed bit clear";
	return write && !(entry & EPT_DIRTY) ? "EPT dirty bit clear" : NULL;
}

static bool pte_has_reserved_bits(u64 entry, int level)
{
	if (entry & ENTRY_RESERVED)
		return true;
	if (!is_leaf(entry, level))
		return entry & ENTRY_LARGE;
	return entry & ENTRY_ADDRESS & offset_mask(level) & ~PTE_LARGE_PAT;
}

static const char *pte_obstacle(const struct walk *walk, u64 entry, int level, bool write)
{
	if (!(entry & PTE_PRESENT))
		return "page fault (not present)";
	if (pte_has_reserved_bits(entry, level))
		return "page fault (reserved bit)";
	if (write && walk->write_protect && !(entry & ENTRY_WRITE))
		return "page fault (not writable)";
	if (!(entry & PTE_ACCESSED))
		return "guest's accessed bit clear";
	if (write && is_leaf(entry, level) && !(entry & PTE_DIRTY))
		return "guest's dirty bit clear";
	return NULL;
}

const char *walk_obstacle(struct walk *walk, u64 linear, bool write)
{
	/* Where EPT keeps dirty bits, it takes each look at a table for a write. */
	bool writes_tables = walk->ept_pointer & EPT_POINTER_HAS_FLAGS;
	u64 entry = walk->cr3, physical;
	int level = TOP_LEVEL + 1;
	const char *obstacle;

	walk->in_table = true;
	do {
		walk->address = entry_address(entry, linear, --level);
		obstacle = ept_obstacle(walk, writes_tables, &physical);
		if (obstacle)
			return obstacle;
		entry = read_entry(physical);
		obstacle = pte_obstacle(walk, entry, level, write);
		if (obstacle)
			return obstacle;
	} while (!is_leaf(entry, level));

	walk->in_table = false;
	walk->address = leaf_target(entry, linear, level);
	return ept_obstacle(walk, write, &physical);
}
