// SPDX-License-Identifier: GPL-2.0
/* Checks of layouts and prototypes against the running kernel's BTF. */
#include <linux/fs.h>
#include <linux/percpu.h>
#include <linux/processor.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "btf_reader.h"
#include "layout.h"
#include "pmuext.h"

#define BTF_PATH	"/sys/kernel/btf/vmlinux"
#define BTF_MAX_SIZE	SZ_64M

/* Only module initialisation gets here, so there is no lock. */
static struct pmuext_btf btf;
static struct pmuext_btf_entry *btf_index;
static void *btf_data;

void pmuext_release_btf(void)
{
	vfree(btf_index);
	vfree(btf_data);
	btf_index = NULL;
	btf_data = NULL;
}

static ssize_t read_whole(struct file *file)
{
	loff_t size = i_size_read(file_inode(file)), pos = 0;

	if (!size)
		return -ENODATA;
	if (size > BTF_MAX_SIZE)
		return -EFBIG;

	btf_data = vmalloc(size);
	if (!btf_data)
		return -ENOMEM;

	while (pos < size) {
		ssize_t got = kernel_read(file, btf_data + pos, size - pos, &pos);

		if (got <= 0)
			return got ?: -EIO;
	}
	return size;
}

/*
 * kernel_read_file() is for kinds of file that the security modules know, and
 * IPE warns about any other.
 */
static ssize_t read_btf(void)
{
	struct file *file = filp_open(BTF_PATH, O_RDONLY, 0);
	ssize_t size;

	if (IS_ERR(file))
		return PTR_ERR(file);

	size = read_whole(file);
	filp_close(file, NULL);
	return size;
}

static int parse_btf(size_t size)
{
	int err = pmuext_btf_open(&btf, btf_data, size);

	if (err)
		return err;

	btf_index = vmalloc_array(pmuext_btf_max_entries(&btf),
				  sizeof(*btf_index));
	if (!btf_index)
		return -ENOMEM;
	return pmuext_btf_index(&btf, btf_index);
}

static int need_btf(struct pmuext_feature *feature)
{
	ssize_t size;
	int err;

	if (btf_data)
		return 0;

	size = read_btf();
	err = size < 0 ? size : parse_btf(size);
	if (!err)
		return 0;

	pmuext_release_btf();
	return pmuext_unsupported(feature, "cannot %s the kernel's BTF in %s (%pe)",
				  size < 0 ? "read" : "parse", BTF_PATH,
				  ERR_PTR(err));
}

static int check_member(struct pmuext_feature *feature, const char *tag,
			const struct btf_type *type,
			const struct pmuext_member *member)
{
	struct pmuext_btf_extent found;

	if (pmuext_btf_member(&btf, type, member->name, &found))
		return pmuext_unsupported(feature,
			"the kernel's BTF has no usable %s.%s",
			tag, member->name);

	if (found.offset != member->offset || found.size != member->size)
		return pmuext_unsupported(feature,
			"the kernel's BTF gives %s.%s %u bytes at offset %u, not %u at %u",
			tag, member->name, found.size, found.offset,
			member->size, member->offset);
	return 0;
}

static int check_layout(struct pmuext_feature *feature,
			const struct pmuext_layout *layout)
{
	const struct pmuext_member *member;
	const struct btf_type *type;
	int err = 0;

	type = pmuext_btf_find(&btf, BTF_KIND_STRUCT, layout->name);
	if (!type)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no struct %s", layout->name);

	if (layout->size && type->size != layout->size)
		return pmuext_unsupported(feature,
			"the kernel's BTF gives struct %s %u bytes, not %u",
			layout->name, type->size, layout->size);

	for (member = layout->members; !err && member->name; member++)
		err = check_member(feature, layout->name, type, member);
	return err;
}

int pmuext_check_layouts(struct pmuext_feature *feature,
			 const struct pmuext_layout *layouts, size_t count)
{
	int err = need_btf(feature);
	size_t i;

	for (i = 0; !err && i < count; i++)
		err = check_layout(feature, &layouts[i]);
	return err;
}

int pmuext_find_member(struct pmuext_feature *feature, const char *tag,
		       const char *name, u32 size, u32 *offset)
{
	struct pmuext_btf_extent found;
	const struct btf_type *type;
	int err = need_btf(feature);

	if (err)
		return err;

	type = pmuext_btf_find(&btf, BTF_KIND_STRUCT, tag);
	if (!type || pmuext_btf_member(&btf, type, name, &found) ||
	    found.size != size)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no usable %s.%s", tag, name);

	*offset = found.offset;
	return 0;
}

int pmuext_check_function(struct pmuext_feature *feature, const char *name,
			  const char *signature)
{
	char found[16];
	int err = need_btf(feature);

	if (err)
		return err;

	err = pmuext_btf_signature(&btf, name, found, sizeof(found));
	if (err == -ENOENT)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no function %s", name);
	if (err || strcmp(found, signature))
		return pmuext_unsupported(feature,
			"the kernel's BTF gives %s unexpected parameters", name);
	return 0;
}

/* Where the per-CPU section starts, going by one exported variable; or -1. */
static unsigned long percpu_start(const char *name, unsigned long address)
{
	struct pmuext_btf_extent found;

	if (pmuext_btf_percpu(&btf, name, &found))
		return -1UL;
	return address - found.offset;
}

#define PERCPU_START(var)	percpu_start(#var, (__force unsigned long)&(var))

int pmuext_find_percpu(struct pmuext_feature *feature, const char *name,
		       size_t size, void __percpu **address)
{
	struct pmuext_btf_extent found;
	unsigned long start;
	int err = need_btf(feature);

	if (err)
		return err;

	/* Two witnesses, so that another kernel's BTF yields no address. */
	start = PERCPU_START(this_cpu_off);
	if (start == -1UL || start != PERCPU_START(cpu_info))
		return pmuext_unsupported(feature,
			"the kernel's BTF does not match its per-CPU variables");

	if (pmuext_btf_percpu(&btf, name, &found) || found.size < size)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no usable per-CPU variable %s",
			name);

	*address = (void __percpu *)(start + found.offset);
	return 0;
}
