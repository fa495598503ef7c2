// SPDX-License-Identifier: GPL-2.0
/* The walk of EPT, on random tables, against a translation of each page on its own. */
#include <stdlib.h>
#include <string.h>

#include "../../pebs/pinned/ept.c"
#include "ktap.h"
#include "seed.h"

#define ROUNDS		40
#define WALKS		300
#define ENTRIES		512
#define MAX_TABLES	64
#define MARKS		(BIT_ULL(EPT_ACCESSED_BIT) | BIT_ULL(EPT_DIRTY_BIT))
/* Three entries of each upper table are used. */
#define USED		3

static u64 tables[MAX_TABLES][ENTRIES] __attribute__((__aligned__(4096)));
static u64 before[MAX_TABLES][ENTRIES];
static unsigned int nr_tables;

static u64 random_leaf(unsigned int level, unsigned int bad_one_in)
{
	/* Absent, read-only, KVM's for MMIO, and KVM's while it changes one. */
	static const u64 bad[] = { 0, 0x5, 0x6, 0x5a0 };
	u64 large = level > 1 ? EPT_LARGE : 0;

	if (!random_below(bad_one_in))
		return bad[random_below(4)] | (random_below(2) ? large : 0);
	return 0x3 | random_below(2) << 2 | large | (random() & MARKS);
}

static u64 random_table(unsigned int level)
{
	u64 *table = tables[nr_tables++];

	for (int i = 0; i < (level > 1 ? USED : ENTRIES); i++) {
		if (level == 4 || (level > 1 && random_below(2)))
			table[i] = random_table(level - 1) | 0x7 | (random() & BIT_ULL(8));
		else
			table[i] = random_leaf(level, level > 1 ? 4 : 200);
	}
	return (u64)table;
}

/* Whether a write goes through, and sets none of @marks. */
static bool takes_write(u64 root, u64 gfn, u64 marks)
{
	u64 *table = (u64 *)root;

	for (int level = 4; ; level--) {
		u64 entry = table[gfn >> 9 * (level - 1) & 511];
		bool leaf = level == 1 || entry & 0x80;
		u64 needed = 0x3 | (leaf ? marks : marks & 0x100);

		if ((entry & needed) != needed)
			return false;
		if (leaf)
			return true;
		table = (u64 *)(entry & ~0xfffULL);
	}
}

static bool walk_is_right(const struct pinned_ept *ept, unsigned int *holes)
{
	u64 gfn = (u64)random_below(USED) << 27 | random_below(USED) << 18 |
		  random_below(USED) << 9 | random_below(ENTRIES);
	u64 end = gfn + 1 + random_below(2000);
	u64 reached = pinned_ept_advance(ept, gfn, end);

	*holes += reached == gfn;
	if (reached < gfn || reached > end || (reached > gfn) != takes_write(ept->root, gfn, 0))
		return false;
	for (; gfn < reached; gfn++)
		if (!takes_write(ept->root, gfn, ept->has_marks ? MARKS : 0))
			return false;
	return true;
}

/* Only marks are added, and only to entries that are writable. */
static bool changes_are_marks(bool has_marks)
{
	for (unsigned int i = 0; i < nr_tables * ENTRIES; i++) {
		u64 was = before[i / ENTRIES][i % ENTRIES], is = tables[i / ENTRIES][i % ENTRIES];

		if (is != (was | (has_marks && (was & 0x3) == 0x3 ? is & MARKS : 0)))
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	unsigned int wrong = 0, damaged = 0, holes = 0;

	seed_from_arguments(argc, argv);
	for (int round = 0; round < ROUNDS; round++) {
		struct pinned_ept ept = { .levels = 4, .has_marks = round % 2 };

		memset(tables, 0, sizeof(tables));
		nr_tables = 0;
		ept.root = random_table(4);
		memcpy(before, tables, sizeof(tables));
		for (int i = 0; i < WALKS; i++)
			wrong += !walk_is_right(&ept, &holes);
		damaged += !changes_are_marks(ept.has_marks);
	}
	ktap_result(holes && holes < ROUNDS * WALKS / 2, "%u of %u walks start at a hole", holes,
		    ROUNDS * WALKS);
	ktap_result(!wrong, "a walk passes exactly the pages that take a write (%u wrong)", wrong);
	ktap_result(!damaged, "it changes only accessed and dirty bits, where EPT has them");
	ktap_finish();
}
