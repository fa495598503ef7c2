/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks of what the module was compiled to expect against the BTF of the
 * running kernel. They are for a feature's start(): the BTF is read on first
 * use and dropped when loading ends. After that they may be used between
 * pmuext_load_kvm_btf() and pmuext_release_btf(), by one caller at a time. One
 * that fails has put the reason in the feature's status.
 */
#ifndef PMUEXT_LAYOUT_H
#define PMUEXT_LAYOUT_H

#include <linux/stddef.h>
#include <linux/types.h>

struct pmuext_feature;

struct pmuext_member {
	const char *name;
	u32 offset;
	u32 size;
};

#define PMUEXT_MEMBER(type, member) \
	{ #member, offsetof(struct type, member), \
	  sizeof_field(struct type, member) }

/**
 * struct pmuext_layout - the parts of a kernel structure that we rely on
 * @name: the structure's tag in the kernel
 * @size: its size, or 0 if that does not matter
 * @members: ends with an empty element
 */
struct pmuext_layout {
	const char *name;
	u32 size;
	const struct pmuext_member *members;
};

int pmuext_check_layouts(struct pmuext_feature *feature,
			 const struct pmuext_layout *layouts, size_t count);

/* Find a member of @size bytes whose place differs between kernels. */
int pmuext_find_member(struct pmuext_feature *feature, const char *tag,
		       const char *name, u32 size, u32 *offset);

/* @signature is in the notation of pmuext_btf_signature(); a last '*' is any rest. */
int pmuext_check_function(struct pmuext_feature *feature, const char *name,
			  const char *signature);

/* Find a per-CPU variable of at least @size bytes. */
int pmuext_find_percpu(struct pmuext_feature *feature, const char *name,
		       size_t size, void __percpu **address);

/* The kernel's BTF with KVM's own types and functions, while KVM is loaded. */
int pmuext_load_kvm_btf(struct pmuext_feature *feature);
void pmuext_release_btf(void);

#endif /* PMUEXT_LAYOUT_H */
