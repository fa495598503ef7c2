// SPDX-License-Identifier: GPL-2.0
/* A walk of EPT by the processor's rules. None of KVM's own bits is read. */
#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/io.h>

#include "ept.h"

#define EPT_READ_WRITE		GENMASK_ULL(1, 0)
#define EPT_LARGE		BIT_ULL(7)
#define EPT_ACCESSED_BIT	8
#define EPT_DIRTY_BIT		9
#define EPT_ADDRESS		GENMASK_ULL(51, 12)
#define EPT_INDEX_MASK		(BIT_ULL(EPT_INDEX_BITS) - 1)

static bool is_writable(u64 entry)
{
	return (entry & EPT_READ_WRITE) == EPT_READ_WRITE;
}

static bool is_leaf(u64 entry, unsigned int shift)
{
	return !shift || entry & EPT_LARGE;
}

/*
 * As the processor would at a write, which KVM expects at any time. No fault can
 * do it for us: KVM leaves an entry that is already writable clean.
 */
static void mark(const struct pinned_ept *ept, unsigned long *entry, unsigned int bit)
{
	if (!(*entry >> bit & 1) && ept->has_marks)
		set_bit(bit, entry);
}

u64 pinned_ept_advance(const struct pinned_ept *ept, u64 gfn, u64 end)
{
	unsigned int shift = ept->levels * EPT_INDEX_BITS;
	u64 table = ept->root;
	unsigned long *entry;

	for (;;) {
		shift -= EPT_INDEX_BITS;
		entry = (unsigned long *)phys_to_virt(table) + (gfn >> shift & EPT_INDEX_MASK);
		if (!is_writable(*entry) || is_leaf(*entry, shift))
			break;
		mark(ept, entry, EPT_ACCESSED_BIT);
		table = *entry & EPT_ADDRESS;
	}

	for (; is_writable(*entry) && is_leaf(*entry, shift); entry++) {
		mark(ept, entry, EPT_ACCESSED_BIT);
		mark(ept, entry, EPT_DIRTY_BIT);
		gfn = ((gfn >> shift) + 1) << shift;
		if (gfn >= end)
			return end;
		if (!(gfn >> shift & EPT_INDEX_MASK))
			break;
	}
	return gfn;
}
