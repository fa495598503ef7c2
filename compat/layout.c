// SPDX-License-Identifier: GPL-2.0
/* Checks of layouts and prototypes against the running kernel's BTF. */
#include <linux/percpu.h>
#include <linux/processor.h>
#include <linux/string.h>

#include "btf_reader.h"
#include "compat/btf_file.h"
#include "layout.h"
#include "pmuext.h"

/* What the check under way reads. The callers take turns, as layout.h says. */
static const struct pmuext_btf *btf;

static int need_btf(struct pmuext_feature *feature)
{
	btf = pmuext_kernel_btf(feature);
	return btf ? 0 : -EOPNOTSUPP;
}

static int check_member(struct pmuext_feature *feature, const char *tag,
			const struct btf_type *type,
			const struct pmuext_member *member)
{
	struct pmuext_btf_extent found;

	if (pmuext_btf_member(btf, type, member->name, &found))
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

	type = pmuext_btf_find(btf, BTF_KIND_STRUCT, layout->name);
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

	type = pmuext_btf_find(btf, BTF_KIND_STRUCT, tag);
	if (!type || pmuext_btf_member(btf, type, name, &found) ||
	    found.size != size)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no usable %s.%s", tag, name);

	*offset = found.offset;
	return 0;
}

int pmuext_check_function(struct pmuext_feature *feature, const char *name,
			  const char *signature)
{
	size_t leading = strcspn(signature, "*");
	char found[16];
	int err = need_btf(feature);

	if (err)
		return err;

	err = pmuext_btf_signature(btf, name, found, sizeof(found));
	if (err == -ENOENT)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no function %s", name);
	if (err || strncmp(found, signature, leading + !signature[leading]))
		return pmuext_unsupported(feature,
			"the kernel's BTF gives %s unexpected parameters", name);
	return 0;
}

/* Where the per-CPU section starts, going by one exported variable; or -1. */
static unsigned long percpu_start(const char *name, unsigned long address)
{
	struct pmuext_btf_extent found;

	if (pmuext_btf_percpu(btf, name, &found))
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

	if (pmuext_btf_percpu(btf, name, &found) || found.size < size)
		return pmuext_unsupported(feature,
			"the kernel's BTF has no usable per-CPU variable %s",
			name);

	*address = (void __percpu *)(start + found.offset);
	return 0;
}
