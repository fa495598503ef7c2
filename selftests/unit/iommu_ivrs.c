// SPDX-License-Identifier: GPL-2.0
/* The IVRS parser, on random tables whose meaning is known, and on their ruins. */
#include <string.h>

#include "../../iommu/ivrs.c"
#include "ktap.h"
#include "seed.h"

#define ROUNDS		2000
#define RUINS		20
#define SEGMENTS	2
#define IDS		64
#define BLOCK_MEMORY	0x21
#define ENTRY_SPECIAL	0x48

static struct {
	u8 bytes[16384];
	u32 length;
	unsigned int nr_iommus;
	int iommu[SEGMENTS][IDS];
	u16 requester[SEGMENTS][IDS];
} firmware;

static struct ivrs ivrs;
static void *copy;

static void put(u64 value, unsigned int size)
{
	memcpy(firmware.bytes + firmware.length, &value, size);
	firmware.length += size;
}

static void begin_table(void)
{
	memset(&firmware, 0, sizeof(firmware));
	firmware.length = 48;
	for (unsigned int i = 0; i < SEGMENTS * IDS; i++) {
		firmware.iommu[i / IDS][i % IDS] = -1;
		firmware.requester[i / IDS][i % IDS] = i % IDS;
	}
}

static u32 begin_block(u8 type, unsigned int number, u16 segment)
{
	u32 start = firmware.length;

	put(type, 4);
	put(0x4000 + number, 2);
	put(0x40, 2);
	put(0xfd000000 + number * 0x80000ULL, 8);
	put(segment, 2);
	firmware.length = start + (type == 0x10 ? 24 : 40);
	return start;
}

static void set_length(u32 start, u16 length)
{
	memcpy(firmware.bytes + start + 2, &length, sizeof(length));
}

static void end_block(u32 start)
{
	set_length(start, firmware.length - start);
}

static void put_entry(u8 type, u16 id, u16 alias)
{
	put(type | id << 8 | (u64)alias << 40, type & 0x40 ? 8 : 4);
}

/* Only the layout that counts is entered into the truth. */
static void put_devices(int number, u16 segment, bool counts)
{
	static const u8 types[] = { 0x02, 0x03, 0x42, 0x43, 0x46, 0x47 };
	u8 type = random_below(40) ? types[random_below(sizeof(types))] : 0x01;
	u16 first = random_below(IDS), last = first, alias = random_below(0x10000);

	put_entry(type, first, alias);
	if (type == 0x01) {
		first = 0;
		last = IDS - 1;
	} else if (type & 1) {
		last += random_below(IDS - first);
		put_entry(0x04, last, 0);
	}

	for (unsigned int id = first; counts && id <= last; id++) {
		firmware.iommu[segment][id] = number;
		if (type == 0x42 || type == 0x43)
			firmware.requester[segment][id] = alias;
	}
}

static void put_other_entry(void)
{
	unsigned int name = random_below(12);

	if (random_below(2)) {
		put_entry(random_below(2) ? ENTRY_SPECIAL : 0, random_below(IDS), 0);
		return;
	}
	put_entry(0xf0, random_below(IDS), 0);
	firmware.length += 13;
	put(name, 1);
	while (name--)
		put(ENTRY_ALL, 1);
}

static void put_iommu(u8 type, unsigned int number, bool counts)
{
	u16 segment = number % SEGMENTS;
	u32 start = begin_block(type, number, segment);

	for (unsigned int entries = random_below(6); entries; entries--) {
		if (random_below(4))
			put_devices(number, segment, counts);
		else
			put_other_entry();
	}
	end_block(start);
}

static void random_table(void)
{
	static const u8 layouts[] = { 0x10, 0x11, 0x40 };
	unsigned int nr_layouts = 1 + random_below(sizeof(layouts));

	begin_table();
	firmware.nr_iommus = 1 + random_below(8);
	for (unsigned int number = 0; number < firmware.nr_iommus; number++) {
		for (unsigned int i = 0; i < nr_layouts; i++)
			put_iommu(layouts[i], number, i == nr_layouts - 1);
		if (!random_below(4))
			end_block(begin_block(BLOCK_MEMORY, 0, 0));
	}
}

/* From a buffer of just that size, so that ASan sees any read beyond it. */
static bool open_first(u32 length)
{
	free(copy);
	copy = malloc(length);
	memcpy(copy, firmware.bytes, length);
	return ivrs_open(&ivrs, copy, length);
}

static bool is_numbered_rightly(void)
{
	bool right = ivrs.nr_iommus == firmware.nr_iommus;

	for (unsigned int i = 0; i < ivrs.nr_iommus; i++)
		right &= ivrs.iommus[i]->id == 0x4000 + i && ivrs.iommus[i]->capability == 0x40 &&
			 ivrs.iommus[i]->base == 0xfd000000 + i * 0x80000ULL;
	return right;
}

static unsigned int misplaced_devices(void)
{
	unsigned int wrong = 0;
	u16 requester;

	for (unsigned int segment = 0; segment < SEGMENTS; segment++) {
		for (unsigned int id = 0; id < IDS; id++)
			wrong += ivrs_find(&ivrs, segment, id, &requester) !=
				 firmware.iommu[segment][id] ||
				 requester != firmware.requester[segment][id];
	}
	return wrong;
}

static bool is_refused(u32 length, const char *damage, u32 offset)
{
	return !open_first(length) && strstr(ivrs.damage, damage) &&
	       ivrs.damage_offset == offset && !ivrs.nr_iommus;
}

static void test_damage(void)
{
	u32 block;

	begin_table();
	ktap_result(open_first(48) && !ivrs.nr_iommus, "a table with no blocks has no IOMMUs");
	ktap_result(is_refused(47, "header is cut short", 47), "a short header is refused");

	block = begin_block(0x11, 0, 0);
	put_entry(0x42, 8, 0);
	ktap_result(is_refused(firmware.length, "shorter than its own header", block),
		    "so is a block of no length, which would loop");
	set_length(block, 39);
	ktap_result(is_refused(firmware.length, "shorter than its own header", block),
		    "and one that ends inside its header");
	set_length(block, 44);
	ktap_result(is_refused(block + 44, "entry is unknown or cut short", block + 40),
		    "and one that ends inside an entry");
	end_block(block);
	ktap_result(is_refused(firmware.length - 1, "runs past its end", block),
		    "and a table that ends inside a block");
	firmware.bytes[block + 40] = 0x81;
	ktap_result(is_refused(firmware.length, "entry is unknown", block + 40),
		    "and an entry of unknown length");

	begin_table();
	for (unsigned int number = 0; number <= IVRS_MAX_IOMMUS; number++) {
		block = begin_block(0x10, number, 0);
		end_block(block);
	}
	ktap_result(open_first(block) && ivrs.nr_iommus == 32 &&
		    is_refused(firmware.length, "more than 32", block),
		    "32 IOMMUs are the limit");
}

static struct {
	unsigned int sound, refused, wrong;
} ruins;

static void ruin(void)
{
	u32 length = random_below(4) ? firmware.length : random_below(firmware.length);
	u32 at = random_below(firmware.length);
	u8 was = firmware.bytes[at];

	firmware.bytes[at] = random_below(2) ? random_below(256) : 0;
	if (open_first(length)) {
		u16 requester;

		ruins.sound++;
		ruins.wrong += ivrs_find(&ivrs, 0, random_below(IDS), &requester) >=
			       (int)ivrs.nr_iommus;
	} else {
		ruins.refused++;
		ruins.wrong += !ivrs.damage || ivrs.damage_offset > length || ivrs.nr_iommus;
	}
	firmware.bytes[at] = was;
}

int main(int argc, char **argv)
{
	unsigned int misnumbered = 0, misplaced = 0;

	ktap_plan(11);
	test_damage();

	seed_from_arguments(argc, argv);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		random_table();
		misnumbered += !open_first(firmware.length) || !is_numbered_rightly();
		misplaced += misplaced_devices();
		for (unsigned int i = 0; i < RUINS; i++)
			ruin();
	}
	ktap_result(!misnumbered, "IOMMUs are numbered in the order of the newest layout");
	ktap_result(!misplaced, "each device has its IOMMU and its requester ID");
	ktap_result(!ruins.wrong && ruins.sound > ROUNDS && ruins.refused > ROUNDS,
		    "a ruined table is read within its bounds (%u) or refused with a reason (%u)",
		    ruins.sound, ruins.refused);
	ktap_finish();
}
