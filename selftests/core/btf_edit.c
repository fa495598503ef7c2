// SPDX-License-Identifier: GPL-2.0
/*
 * Edits a BTF file in place, so that it describes a slightly different kernel.
 *
 *   btf_edit FILE move STRUCT MEMBER    the member lies eight bytes later
 *   btf_edit FILE retype FUNCTION       its first two parameters swap types
 *   btf_edit FILE rename FUNCTION       its name loses the first letter
 */
#include <err.h>
#include <fcntl.h>
#include <linux/btf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static char *types, *types_end, *strings;

static void map_btf(const char *path)
{
	int fd = open(path, O_RDWR);
	struct btf_header *header;
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		err(EXIT_FAILURE, "%s", path);
	header = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (header == MAP_FAILED || header->magic != BTF_MAGIC)
		errx(EXIT_FAILURE, "%s is not BTF", path);
	types = (char *)header + header->hdr_len + header->type_off;
	types_end = types + header->type_len;
	strings = (char *)header + header->hdr_len + header->str_off;
}

/* The bytes between one type's common part and the next type. */
static size_t trailer_size(const struct btf_type *type)
{
	size_t count = BTF_INFO_VLEN(type->info);

	switch (BTF_INFO_KIND(type->info)) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case BTF_KIND_DECL_TAG:
		return sizeof(__u32);
	case BTF_KIND_ARRAY:
		return sizeof(struct btf_array);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return count * sizeof(struct btf_member);
	case BTF_KIND_ENUM:
		return count * sizeof(struct btf_enum);
	case BTF_KIND_ENUM64:
		return count * sizeof(struct btf_enum64);
	case BTF_KIND_FUNC_PROTO:
		return count * sizeof(struct btf_param);
	case BTF_KIND_DATASEC:
		return count * sizeof(struct btf_var_secinfo);
	default:
		return 0;
	}
}

static struct btf_type *next_type(struct btf_type *type)
{
	return (void *)(type + 1) + trailer_size(type);
}

static bool is_named(__u32 offset, const char *name)
{
	return !strcmp(strings + offset, name);
}

static struct btf_type *type_by_name(unsigned int kind, const char *name)
{
	struct btf_type *type = (void *)types;

	for (; (char *)type < types_end; type = next_type(type))
		if (BTF_INFO_KIND(type->info) == kind && is_named(type->name_off, name))
			return type;
	errx(EXIT_FAILURE, "there is no %s", name);
}

static struct btf_type *type_by_id(__u32 id)
{
	struct btf_type *type = (void *)types;

	while (--id)
		type = next_type(type);
	return type;
}

static void move_member(const char *structure, const char *name)
{
	struct btf_type *type = type_by_name(BTF_KIND_STRUCT, structure);
	struct btf_member *members = (void *)(type + 1);

	for (size_t i = 0; i < BTF_INFO_VLEN(type->info); i++) {
		if (is_named(members[i].name_off, name)) {
			members[i].offset += 64;
			return;
		}
	}
	errx(EXIT_FAILURE, "%s has no %s", structure, name);
}

static void retype_function(const char *name)
{
	struct btf_type *proto = type_by_id(type_by_name(BTF_KIND_FUNC, name)->type);
	struct btf_param *params = (void *)(proto + 1);
	__u32 first = params[0].type;

	if (BTF_INFO_VLEN(proto->info) < 2 || first == params[1].type)
		errx(EXIT_FAILURE, "%s has no two types to swap", name);
	params[0].type = params[1].type;
	params[1].type = first;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(EXIT_FAILURE, "usage: btf_edit FILE EDIT NAME [MEMBER]");
	map_btf(argv[1]);

	if (!strcmp(argv[2], "move") && argc == 5)
		move_member(argv[3], argv[4]);
	else if (!strcmp(argv[2], "retype"))
		retype_function(argv[3]);
	else if (!strcmp(argv[2], "rename"))
		type_by_name(BTF_KIND_FUNC, argv[3])->name_off++;
	else
		errx(EXIT_FAILURE, "cannot %s", argv[2]);
	return EXIT_SUCCESS;
}
