// SPDX-License-Identifier: GPL-2.0
/* A reader for BTF. The kernel exports none of its own to modules. */
#include <linux/errno.h>
#include <linux/string.h>

#include "btf_reader.h"

/* Types can refer to each other in a cycle, so every walk has a limit. */
#define MAX_CHAIN	32	/* typedefs, qualifiers or array dimensions */
#define MAX_NESTING	8	/* anonymous structs and unions */
#define MAX_MEMBERS	8192	/* members visited by one search */

/* What follows a struct btf_type: a fixed part, then vlen items. */
static const struct {
	u8 fixed;
	u8 item;
} trailer[NR_BTF_KINDS] = {
	[BTF_KIND_INT]		= { .fixed = sizeof(u32) },
	[BTF_KIND_ARRAY]	= { .fixed = sizeof(struct btf_array) },
	[BTF_KIND_STRUCT]	= { .item = sizeof(struct btf_member) },
	[BTF_KIND_UNION]	= { .item = sizeof(struct btf_member) },
	[BTF_KIND_ENUM]		= { .item = sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO]	= { .item = sizeof(struct btf_param) },
	[BTF_KIND_VAR]		= { .fixed = sizeof(struct btf_var) },
	[BTF_KIND_DATASEC]	= { .item = sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG]	= { .fixed = sizeof(struct btf_decl_tag) },
	[BTF_KIND_ENUM64]	= { .item = sizeof(struct btf_enum64) },
};

int pmuext_btf_open(struct pmuext_btf *btf, const void *data, size_t size)
{
	const struct btf_header *header = data;
	u64 types, strings;

	if (size < sizeof(*header) || header->magic != BTF_MAGIC ||
	    header->version != BTF_VERSION)
		return -EINVAL;

	types = (u64)header->hdr_len + header->type_off;
	strings = (u64)header->hdr_len + header->str_off;
	if (types % sizeof(u32) || types + header->type_len > size ||
	    !header->str_len || strings + header->str_len > size)
		return -EINVAL;

	*btf = (struct pmuext_btf) {
		.types = (const u8 *)data + types,
		.types_size = header->type_len,
		.strings = (const char *)data + strings,
		.strings_size = header->str_len,
	};
	/* With this, every offset into the section starts a string. */
	return btf->strings[btf->strings_size - 1] ? -EINVAL : 0;
}

size_t pmuext_btf_size(const struct pmuext_btf *btf)
{
	return (size_t)btf->types_size + btf->strings_size;
}

static void *concatenate(void *to, const void *head, u32 head_size, const void *tail,
			 u32 tail_size)
{
	memcpy((u8 *)to + head_size, tail, tail_size);
	return memcpy(to, head, head_size);
}

void pmuext_btf_join(struct pmuext_btf *btf, const struct pmuext_btf *module, void *buffer)
{
	btf->types = concatenate(buffer, btf->types, btf->types_size,
				 module->types, module->types_size);
	btf->types_size += module->types_size;
	btf->strings = concatenate((u8 *)buffer + btf->types_size, btf->strings,
				   btf->strings_size, module->strings, module->strings_size);
	btf->strings_size += module->strings_size;
}

size_t pmuext_btf_max_entries(const struct pmuext_btf *btf)
{
	/* ID 0 is void, which has no record. */
	return btf->types_size / sizeof(struct btf_type) + 1;
}

int pmuext_btf_index(struct pmuext_btf *btf, struct pmuext_btf_entry *index)
{
	const size_t end = btf->types_size;
	const u8 *types = btf->types;
	u32 *link[NR_BTF_KINDS];
	size_t offset = 0;
	u32 id, kind;

	for (kind = 0; kind < NR_BTF_KINDS; kind++)
		link[kind] = &btf->first_of_kind[kind];

	for (id = 1; offset + sizeof(struct btf_type) <= end; id++) {
		u32 info = ((const struct btf_type *)(types + offset))->info;

		/* The length of a kind that we do not know is unknown too. */
		kind = BTF_INFO_KIND(info);
		if (kind == BTF_KIND_UNKN || kind > BTF_KIND_ENUM64)
			return -EINVAL;

		index[id] = (struct pmuext_btf_entry) { .offset = offset };
		*link[kind] = id;
		link[kind] = &index[id].next_of_kind;
		offset += sizeof(struct btf_type) + trailer[kind].fixed +
			  trailer[kind].item * BTF_INFO_VLEN(info);
	}
	if (offset != end)
		return -EINVAL;

	btf->index = index;
	btf->nr_ids = id;
	return 0;
}

static const struct btf_type *type_by_id(const struct pmuext_btf *btf, u32 id)
{
	if (!id || id >= btf->nr_ids)
		return NULL;
	return (const struct btf_type *)(btf->types + btf->index[id].offset);
}

static unsigned int kind_of(const struct btf_type *type)
{
	return type ? BTF_INFO_KIND(type->info) : BTF_KIND_UNKN;
}

static bool name_is(const struct pmuext_btf *btf, u32 offset, const char *name)
{
	/* The first letter spares most of the calls in a long search. */
	return offset < btf->strings_size && btf->strings[offset] == name[0] &&
	       !strcmp(btf->strings + offset, name);
}

const struct btf_type *pmuext_btf_find(const struct pmuext_btf *btf,
				       unsigned int kind, const char *name)
{
	u32 id = btf->first_of_kind[kind];

	for (; id; id = btf->index[id].next_of_kind) {
		const struct btf_type *type = type_by_id(btf, id);

		if (name_is(btf, type->name_off, name))
			return type;
	}
	return NULL;
}

/* The type behind typedefs and qualifiers; NULL for void or a bad chain. */
static const struct btf_type *resolve(const struct pmuext_btf *btf, u32 id)
{
	unsigned int step;

	for (step = 0; step < MAX_CHAIN; step++) {
		const struct btf_type *type = type_by_id(btf, id);

		switch (kind_of(type)) {
		case BTF_KIND_TYPEDEF:
		case BTF_KIND_VOLATILE:
		case BTF_KIND_CONST:
		case BTF_KIND_RESTRICT:
		case BTF_KIND_TYPE_TAG:
			id = type->type;
			break;
		default:
			return type;
		}
	}
	return NULL;
}

static int store_u32(u64 value, u32 *result)
{
	*result = value;
	return *result == value ? 0 : -EINVAL;
}

static int size_of(const struct pmuext_btf *btf, u32 id, u32 *size)
{
	const struct btf_array *array;
	unsigned int step;
	u32 count = 1;

	for (step = 0; step < MAX_CHAIN; step++) {
		const struct btf_type *type = resolve(btf, id);

		switch (kind_of(type)) {
		case BTF_KIND_ARRAY:
			array = (const struct btf_array *)(type + 1);
			if (store_u32((u64)count * array->nelems, &count))
				return -EINVAL;
			id = array->type;
			break;
		case BTF_KIND_PTR:
			return store_u32((u64)count * sizeof(void *), size);
		case BTF_KIND_INT:
		case BTF_KIND_ENUM:
		case BTF_KIND_ENUM64:
		case BTF_KIND_STRUCT:
		case BTF_KIND_UNION:
			return store_u32((u64)count * type->size, size);
		default:
			return -EINVAL;
		}
	}
	return -EINVAL;
}

struct member_search {
	const struct pmuext_btf *btf;
	const char *name;
	struct pmuext_btf_extent *extent;
	unsigned int visited;
};

static int search_members(struct member_search *search,
			  const struct btf_type *type, u32 base,
			  unsigned int depth)
{
	const struct pmuext_btf *btf = search->btf;
	const struct btf_member *member;
	unsigned int i;
	int err;

	if (kind_of(type) != BTF_KIND_STRUCT && kind_of(type) != BTF_KIND_UNION)
		return -ENOENT;
	if (depth > MAX_NESTING)
		return -EINVAL;

	member = (const struct btf_member *)(type + 1);
	for (i = 0; i < BTF_INFO_VLEN(type->info); i++, member++) {
		bool bit_field = member->offset % 8 ||
				 (BTF_INFO_KFLAG(type->info) &&
				  BTF_MEMBER_BITFIELD_SIZE(member->offset));
		u32 offset = base + member->offset / 8;

		if (++search->visited > MAX_MEMBERS)
			return -EINVAL;

		if (name_is(btf, member->name_off, search->name)) {
			if (bit_field)
				return -EINVAL;
			search->extent->offset = offset;
			return size_of(btf, member->type, &search->extent->size);
		}
		if (member->name_off || bit_field)
			continue;

		err = search_members(search, resolve(btf, member->type), offset,
				     depth + 1);
		if (err != -ENOENT)
			return err;
	}
	return -ENOENT;
}

int pmuext_btf_member(const struct pmuext_btf *btf,
		      const struct btf_type *structure, const char *name,
		      struct pmuext_btf_extent *extent)
{
	struct member_search search = { btf, name, extent, 0 };

	return search_members(&search, structure, 0, 0);
}

int pmuext_btf_percpu(const struct pmuext_btf *btf, const char *name,
		      struct pmuext_btf_extent *extent)
{
	const struct btf_var_secinfo *place;
	const struct btf_type *section;
	unsigned int i;

	section = pmuext_btf_find(btf, BTF_KIND_DATASEC, ".data..percpu");
	if (!section)
		return -ENOENT;

	place = (const struct btf_var_secinfo *)(section + 1);
	for (i = 0; i < BTF_INFO_VLEN(section->info); i++, place++) {
		const struct btf_type *var = type_by_id(btf, place->type);

		if (kind_of(var) != BTF_KIND_VAR ||
		    !name_is(btf, var->name_off, name))
			continue;
		if ((u64)place->offset + place->size > section->size)
			return -EINVAL;
		extent->offset = place->offset;
		extent->size = place->size;
		return 0;
	}
	return -ENOENT;
}

static char parameter_letter(const struct pmuext_btf *btf, u32 id)
{
	const struct btf_type *type = resolve(btf, id);

	switch (kind_of(type)) {
	case BTF_KIND_INT:
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return 'i';
	case BTF_KIND_PTR:
		return resolve(btf, type->type) ? 'p' : 'v';
	default:
		return '?';
	}
}

int pmuext_btf_signature(const struct pmuext_btf *btf, const char *function,
			 char *signature, size_t size)
{
	const struct btf_param *parameters;
	const struct btf_type *type;
	unsigned int i;

	type = pmuext_btf_find(btf, BTF_KIND_FUNC, function);
	if (!type)
		return -ENOENT;

	type = type_by_id(btf, type->type);
	if (kind_of(type) != BTF_KIND_FUNC_PROTO)
		return -EINVAL;
	if (BTF_INFO_VLEN(type->info) >= size)
		return -E2BIG;

	parameters = (const struct btf_param *)(type + 1);
	for (i = 0; i < BTF_INFO_VLEN(type->info); i++)
		signature[i] = parameter_letter(btf, parameters[i].type);
	signature[i] = '\0';
	return 0;
}
