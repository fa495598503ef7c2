/* SPDX-License-Identifier: GPL-2.0 */
/* Whether EPT lets a PEBS write through untouched. This also compiles in user space. */
#ifndef PMUEXT_PINNED_EPT_H
#define PMUEXT_PINNED_EPT_H

#include <linux/types.h>

#define EPT_INDEX_BITS	9

/**
 * struct pinned_ept - a guest's tables
 * @root: the physical address of the top one
 * @levels: how many deep they are
 * @has_marks: whether the processor keeps accessed and dirty bits in them
 */
struct pinned_ept {
	u64 root;
	unsigned int levels;
	bool has_marks;
};

/*
 * Returns how far the guest's pages from @gfn are mapped for writing, up to @end
 * and within one table. So @gfn itself means that this page is not. What it passes
 * is left accessed and dirty. Nobody but the processor may change the tables.
 */
u64 pinned_ept_advance(const struct pinned_ept *ept, u64 gfn, u64 end);

#endif /* PMUEXT_PINNED_EPT_H */
