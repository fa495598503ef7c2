// SPDX-License-Identifier: GPL-2.0
/* The BTF reader, on a small blob and on damaged copies of it. */
#include <stdlib.h>
#include <string.h>

#include "../../compat/btf.c"
#include "ktap.h"
#include "seed.h"

#define ROUNDS		100000
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))
#define KFLAG		(1U << 31)
#define INFO(kind, vlen) (BTF_KIND_##kind << 24 | (vlen))

static u32 words[256];
static char names[256];
static u32 nr_words, names_size = 1, nr_types;

static _Alignas(u32) u8 blob[2048];
static size_t blob_size;

static u32 name(const char *text)
{
	u32 offset = names_size;

	names_size = stpcpy(names + offset, text) + 1 - names;
	return offset;
}

static u32 add_type(const u32 *record, size_t size)
{
	memcpy(words + nr_words, record, size);
	nr_words += size / sizeof(u32);
	return ++nr_types;
}

#define TYPE(...) ({ const u32 r[] = { __VA_ARGS__ }; add_type(r, sizeof(r)); })

static void add_types(void)
{
	u32 integer = TYPE(name("int"), INFO(INT, 0), 4, 32);
	u32 alias = TYPE(name("alias"), INFO(TYPEDEF, 0), integer);
	u32 constant = TYPE(0, INFO(CONST, 0), alias);
	u32 pointer = TYPE(0, INFO(PTR, 0), constant);
	u32 void_pointer = TYPE(0, INFO(PTR, 0), 0);
	u32 row = TYPE(0, INFO(ARRAY, 0), 0, pointer, integer, 3);
	u32 table = TYPE(0, INFO(ARRAY, 0), 0, row, integer, 2);
	u32 huge = TYPE(0, INFO(ARRAY, 0), 0, table, integer, 1U << 30);
	u32 loop = TYPE(name("loop"), INFO(TYPEDEF, 0), nr_types + 1);
	u32 inner = TYPE(0, INFO(UNION, 1), 4, name("inner"), constant, 0);
	u32 outer = TYPE(name("outer"), KFLAG | INFO(STRUCT, 6), 64,
			 name("first"), integer, 0,
			 0, inner, 32,
			 name("table"), table, 64,
			 name("bits"), integer, 3 << 24 | 448,
			 name("huge"), huge, 480,
			 name("loop"), loop, 480);
	u32 prototype = TYPE(0, INFO(FUNC_PROTO, 4), integer,
			     0, pointer, 0, alias, 0, void_pointer, 0, outer);
	u32 variable = TYPE(name("variable"), INFO(VAR, 0), outer, 0);

	TYPE(name("nest"), INFO(STRUCT, 1), 4, 0, nr_types + 1, 0);
	TYPE(name("small"), INFO(ENUM, 1), 4, name("one"), 1);
	TYPE(name("large"), INFO(ENUM64, 1), 8, name("two"), 2, 0);
	TYPE(name("tag"), INFO(DECL_TAG, 0), outer, 0);
	TYPE(name("function"), INFO(FUNC, BTF_FUNC_GLOBAL), prototype);
	TYPE(name(".data..percpu"), INFO(DATASEC, 1), 4096, variable, 128, 64);
}

/* The types come last, so that ASan sees a read past the last of them. */
static void build_blob(void)
{
	struct btf_header *header = (struct btf_header *)blob;

	add_types();
	*header = (struct btf_header) {
		.magic = BTF_MAGIC,
		.version = BTF_VERSION,
		.hdr_len = sizeof(*header),
		.str_len = names_size,
		.type_off = (names_size + 3) & ~3U,
		.type_len = nr_words * sizeof(u32),
	};
	memcpy(header + 1, names, names_size);
	memcpy((u8 *)(header + 1) + header->type_off, words, header->type_len);
	blob_size = sizeof(*header) + header->type_off + header->type_len;
}

/* Buffers of the exact size, for ASan to guard. */
struct reader {
	struct pmuext_btf btf;
	void *data;
	struct pmuext_btf_entry *index;
};

static int reader_open(struct reader *reader, const void *data, size_t size)
{
	int err;

	reader->index = NULL;
	reader->data = memcpy(malloc(size), data, size);
	err = pmuext_btf_open(&reader->btf, reader->data, size);
	if (err)
		return err;

	reader->index = calloc(pmuext_btf_max_entries(&reader->btf),
			       sizeof(*reader->index));
	return pmuext_btf_index(&reader->btf, reader->index);
}

static void reader_close(struct reader *reader)
{
	free(reader->index);
	free(reader->data);
}

static const struct member_case {
	const char *structure, *member;
	int err;
	struct pmuext_btf_extent extent;
} member_cases[] = {
	{ "outer", "first", 0, { 0, 4 } },
	{ "outer", "inner", 0, { 4, 4 } },
	{ "outer", "table", 0, { 8, 48 } },
	{ "outer", "firs", -ENOENT, {} },
	{ "outer", "bits", -EINVAL, {} },
	{ "outer", "huge", -EINVAL, {} },
	{ "outer", "loop", -EINVAL, {} },
	{ "nest", "first", -EINVAL, {} },
	{ "alias", "first", -ENOENT, {} },
};

static bool member_is_right(const struct pmuext_btf *btf,
			    const struct member_case *c)
{
	const struct btf_type *type;
	struct pmuext_btf_extent found;
	int err;

	type = pmuext_btf_find(btf, BTF_KIND_STRUCT, c->structure);
	err = pmuext_btf_member(btf, type, c->member, &found);
	return err == c->err &&
	       (err || !memcmp(&found, &c->extent, sizeof(found)));
}

static bool percpu_is_right(const struct pmuext_btf *btf)
{
	struct pmuext_btf_extent found;

	return pmuext_btf_percpu(btf, "outer", &found) == -ENOENT &&
	       !pmuext_btf_percpu(btf, "variable", &found) &&
	       found.offset == 128 && found.size == 64;
}

static bool signature_is_right(const struct pmuext_btf *btf)
{
	char fits[5], tight[4];

	return pmuext_btf_signature(btf, "outer", fits, 5) == -ENOENT &&
	       pmuext_btf_signature(btf, "function", tight, 4) == -E2BIG &&
	       !pmuext_btf_signature(btf, "function", fits, 5) &&
	       !strcmp(fits, "piv?");
}

static void test_intact(void)
{
	struct reader reader;

	if (reader_open(&reader, blob, blob_size))
		ktap_bail("the intact blob is refused");

	for (const struct member_case *c = member_cases;
	     c < member_cases + COUNT(member_cases); c++)
		ktap_result(member_is_right(&reader.btf, c), "%s.%s: %s",
			    c->structure, c->member, strerror(-c->err));
	ktap_result(percpu_is_right(&reader.btf), "a per-CPU variable");
	ktap_result(signature_is_right(&reader.btf), "a function's signature");
	reader_close(&reader);
}

static void test_truncated(void)
{
	unsigned int accepted = 0;
	struct reader reader;

	for (size_t size = 0; size < blob_size; size++) {
		accepted += !reader_open(&reader, blob, size);
		reader_close(&reader);
	}
	ktap_result(!accepted, "every truncated blob is refused");
}

/* Small numbers make valid IDs, and with them cycles. */
static void damage(u32 *copy)
{
	u32 *word = &copy[random_below(blob_size / sizeof(u32))];

	switch (random_below(4)) {
	case 0:
		*word ^= 1U << random_below(32);
		break;
	case 1:
		*word = random_below(nr_types + 2);
		break;
	case 2:
		*word += random_below(25) - 12;
		break;
	default:
		*word = -random_below(32);
	}
}

static bool all_answers_are_right(const struct pmuext_btf *btf)
{
	bool right = percpu_is_right(btf);

	right &= signature_is_right(btf);
	for (unsigned int i = 0; i < COUNT(member_cases); i++)
		right &= member_is_right(btf, &member_cases[i]);
	return right;
}

/* The sanitizers judge this. The counts show that the damage goes deep. */
static void test_damaged(void)
{
	unsigned int refused = 0, changed = 0;
	u32 copy[sizeof(blob) / sizeof(u32)];
	struct reader reader;

	for (unsigned int round = 0; round < ROUNDS; round++) {
		memcpy(copy, blob, blob_size);
		for (unsigned int n = 1 + random_below(4); n; n--)
			damage(copy);

		if (reader_open(&reader, copy, blob_size))
			refused++;
		else
			changed += !all_answers_are_right(&reader.btf);
		reader_close(&reader);
	}
	ktap_result(refused > ROUNDS / 10 && changed > ROUNDS / 10,
		    "%d damaged blobs are read in bounds: %u refused, %u changed",
		    ROUNDS, refused, changed);
}

/* Its structure has a name of its own, and a member with a name and a type of the base. */
static void test_join(void)
{
	static const char own_names[] = "added";
	const u32 own_types[] = { names_size, INFO(STRUCT, 1), 8, 1, 1, 32 };
	const struct pmuext_btf module = {
		.types = (const u8 *)own_types,
		.types_size = sizeof(own_types),
		.strings = own_names,
		.strings_size = sizeof(own_names),
	};
	const struct member_case added = { "added", "int", 0, { 4, 4 } };
	struct reader reader;

	pmuext_btf_open(&reader.btf, blob, blob_size);
	reader.data = malloc(pmuext_btf_size(&reader.btf) + pmuext_btf_size(&module));
	pmuext_btf_join(&reader.btf, &module, reader.data);
	reader.index = calloc(pmuext_btf_max_entries(&reader.btf), sizeof(*reader.index));
	ktap_result(!pmuext_btf_index(&reader.btf, reader.index) &&
		    all_answers_are_right(&reader.btf) && member_is_right(&reader.btf, &added),
		    "a module's types join the kernel's");
	reader_close(&reader);
}

int main(int argc, char **argv)
{
	ktap_plan(COUNT(member_cases) + 5);
	seed_from_arguments(argc, argv);
	build_blob();
	test_intact();
	test_join();
	test_truncated();
	test_damaged();
	ktap_finish();
}
