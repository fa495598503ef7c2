/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Could a guest make an access with no fault, no VM exit and no change to any
 * table?  Only the tables in memory are asked, since a TLB may forget at any time.
 */
#ifndef MODEL_WALK_H
#define MODEL_WALK_H

#include "types.h"

/* A guest with four levels of paging. */
struct walk {
	u64 cr3;
	/* CR0.WP */
	bool write_protect;
	/* 0 without EPT. */
	u64 ept_pointer;

	/* What stopped the walk: its guest-physical address, and if it is a table's. */
	u64 address;
	bool in_table;
};

/* For a supervisor's access to one page.  Returns what is in its way, or NULL. */
const char *walk_obstacle(struct walk *walk, u64 linear, bool write);

#endif /* MODEL_WALK_H */
