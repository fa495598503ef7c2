// SPDX-License-Identifier: GPL-2.0
/* The model's walk of a guest's tables and EPT, with one entry spoilt at a time. */
#include "../machine/model/walk.c"

#include <string.h>

#include "ktap.h"

/*
 * Page numbers.  EPT maps the guest's pages to the host's of the same number,
 * and the guest maps linear page 0 to DATA.  Each set of tables has its top first.
 */
enum { GUEST_TOP = 1, GUEST_PD = 3, GUEST_PT, DATA, EPT_TOP, EPT_PD = 8, EPT_PT, NR_PAGES };

#define OFFSET		0x123
#define AT(page)	((page) * PAGE_SIZE)
#define AT_DATA		(AT(DATA) + OFFSET)
#define WRITE_BACK	(6 << 3)
#define READ		false
#define WRITE		true

static u64 memory[NR_PAGES][512];

/* Flips @bits of an entry, and of the EPT pointer @pointer_bits. */
static const struct scene {
	const char *name;
	int page, index;
	u64 bits;
	bool write;
	const char *obstacle;
	u64 address;
	u64 pointer_bits;
} scenes[] = {
	{ "nothing amiss", 0, 0, 0, WRITE, NULL, AT_DATA },
	{ "an absent page", EPT_PT, DATA, 7, READ, "EPT violation (not present)", AT_DATA },
	{ "an execute-only page", EPT_PT, DATA, 3, READ, "EPT violation (not readable)", AT_DATA },
	{ "writing a read-only page", EPT_PT, DATA, 2, WRITE, "EPT violation (not writable)",
	  AT_DATA },
	{ "reading a read-only page", EPT_PT, DATA, 2, READ, NULL, AT_DATA },
	{ "KVM's mark for MMIO", EPT_PT, DATA, 1, READ, "EPT misconfiguration", AT_DATA },
	{ "a reserved memory type", EPT_PT, DATA, BIT(3), READ, "EPT misconfiguration", AT_DATA },
	{ "too wide an address", EPT_PT, DATA, BIT(45), READ, "EPT misconfiguration", AT_DATA },
	{ "a misaligned large page", EPT_PD, 0, BIT(7), READ, "EPT misconfiguration",
	  AT(GUEST_TOP) },
	{ "a large page in EPT", EPT_PD, 0, AT(EPT_PT) | BIT(7) | EPT_DIRTY, WRITE, NULL, AT_DATA },
	{ "an aged page", EPT_PT, DATA, EPT_ACCESSED, READ, "EPT accessed bit clear", AT_DATA },
	{ "an aged EPT table", EPT_PD, 0, EPT_ACCESSED, READ, "EPT accessed bit clear",
	  AT(GUEST_TOP) },
	{ "writing a clean page", EPT_PT, DATA, EPT_DIRTY, WRITE, "EPT dirty bit clear", AT_DATA },
	{ "reading a clean page", EPT_PT, DATA, EPT_DIRTY, READ, NULL, AT_DATA },
	{ "reading through a clean table", EPT_PT, GUEST_PD, EPT_DIRTY, READ,
	  "EPT dirty bit clear", AT(GUEST_PD) },
	{ "reading through a read-only table", EPT_PT, GUEST_PT, 2, READ,
	  "EPT violation (not writable)", AT(GUEST_PT) },
	{ "a read-only table, without EPT's flags", EPT_PT, GUEST_PT, 2, WRITE, NULL, AT_DATA,
	  EPT_POINTER_HAS_FLAGS },
	{ "an aged page, without EPT's flags", EPT_PT, DATA, EPT_ACCESSED | EPT_DIRTY, WRITE,
	  NULL, AT_DATA, EPT_POINTER_HAS_FLAGS },
	{ "a guest's absent page", GUEST_PT, 0, 1, READ, "page fault (not present)", AT(GUEST_PT) },
	{ "a guest's read-only table", GUEST_PD, 0, 2, WRITE, "page fault (not writable)",
	  AT(GUEST_PD) },
	{ "a guest's large page at the top", GUEST_TOP, 0, BIT(7), READ,
	  "page fault (reserved bit)", AT(GUEST_TOP) },
	{ "a guest's aged table", GUEST_PD, 0, PTE_ACCESSED, READ, "guest's accessed bit clear",
	  AT(GUEST_PD) },
	{ "writing a guest's clean page", GUEST_PT, 0, PTE_DIRTY, WRITE,
	  "guest's dirty bit clear", AT(GUEST_PT) },
	{ "reading a guest's clean page", GUEST_PT, 0, PTE_DIRTY, READ, NULL, AT_DATA },
};

void bochs_physical_read(u64 address, void *data, size_t size)
{
	memcpy(data, (char *)memory + address, size);
}

static void make_tables(void)
{
	for (int page = GUEST_TOP; page <= GUEST_PT; page++)
		memory[page][0] = AT(page + 1) | PTE_PRESENT | ENTRY_WRITE | PTE_ACCESSED;
	memory[GUEST_PT][0] |= PTE_DIRTY;

	for (int page = EPT_TOP; page < EPT_PT; page++)
		memory[page][0] = AT(page + 1) | EPT_PRESENT | EPT_ACCESSED;
	for (int page = 0; page <= DATA; page++)
		memory[EPT_PT][page] = AT(page) | EPT_PRESENT | WRITE_BACK |
				       EPT_ACCESSED | EPT_DIRTY;
}

static void test_scene(const struct scene *scene)
{
	struct walk walk = {
		.cr3 = AT(GUEST_TOP),
		.write_protect = true,
		.ept_pointer = (AT(EPT_TOP) | EPT_POINTER_HAS_FLAGS) ^ scene->pointer_bits,
	};
	const char *found;

	make_tables();
	memory[scene->page][scene->index] ^= scene->bits;
	found = walk_obstacle(&walk, OFFSET, scene->write) ?: "no obstacle";
	ktap_result(!strcmp(found, scene->obstacle ?: "no obstacle") &&
		    walk.address == scene->address && walk.in_table == (walk.address != AT_DATA),
		    "%s: %s at %#lx", scene->name, found, walk.address);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(scenes); i++)
		test_scene(&scenes[i]);
	ktap_finish();
}
