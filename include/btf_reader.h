/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A reader for BTF. It trusts nothing in the data, allocates nothing, and
 * does a bounded amount of work. It also compiles in user space.
 */
#ifndef PMUEXT_BTF_READER_H
#define PMUEXT_BTF_READER_H

#include <linux/types.h>
#include <uapi/linux/btf.h>

/* One for each type ID. A search by name follows the chain of one kind. */
struct pmuext_btf_entry {
	u32 offset;
	u32 next_of_kind;
};

struct pmuext_btf {
	const u8 *types;
	const char *strings;
	u32 types_size;
	u32 strings_size;
	struct pmuext_btf_entry *index;
	u32 nr_ids;
	u32 first_of_kind[NR_BTF_KINDS];
};

/* Where a member or a variable lies, in bytes. */
struct pmuext_btf_extent {
	u32 offset;
	u32 size;
};

/*
 * Open @data, which is aligned to 4 bytes, then index it into an array of
 * pmuext_btf_max_entries() elements. Both buffers must outlive @btf. The
 * error is -EINVAL.
 */
int pmuext_btf_open(struct pmuext_btf *btf, const void *data, size_t size);
size_t pmuext_btf_max_entries(const struct pmuext_btf *btf);
int pmuext_btf_index(struct pmuext_btf *btf, struct pmuext_btf_entry *index);

/*
 * Add the opened BTF of a module, whose IDs and strings go on from those of
 * @btf, before indexing. Both are copied into @buffer, which is aligned to 4
 * bytes, holds the pmuext_btf_size() of each, and must outlive @btf.
 */
size_t pmuext_btf_size(const struct pmuext_btf *btf);
void pmuext_btf_join(struct pmuext_btf *btf, const struct pmuext_btf *module, void *buffer);

/* The first type with that BTF_KIND_* and name, or NULL. */
const struct btf_type *pmuext_btf_find(const struct pmuext_btf *btf,
				       unsigned int kind, const char *name);

/*
 * The rest return 0, -ENOENT if there is no such name, or -EINVAL if what it
 * names is malformed.
 */

/* Looks inside anonymous members too. A bit-field is -EINVAL. */
int pmuext_btf_member(const struct pmuext_btf *btf,
		      const struct btf_type *structure, const char *name,
		      struct pmuext_btf_extent *extent);

/* The offset is from the start of the per-CPU section. */
int pmuext_btf_percpu(const struct pmuext_btf *btf, const char *name,
		      struct pmuext_btf_extent *extent);

/*
 * A string with a letter for each parameter of @function: 'i' for an integer
 * or enum, 'v' for a void pointer, 'p' for another pointer, '?' for the rest.
 * -E2BIG if it does not fit in @size bytes.
 */
int pmuext_btf_signature(const struct pmuext_btf *btf, const char *function,
			 char *signature, size_t size);

#endif /* PMUEXT_BTF_READER_H */
