/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's BTF, for the checks of layout.h, which says how long it lasts. */
#ifndef PMUEXT_BTF_FILE_H
#define PMUEXT_BTF_FILE_H

struct pmuext_btf;
struct pmuext_feature;

/* Reads it on first use. NULL if that fails, with the reason in the status. */
const struct pmuext_btf *pmuext_kernel_btf(struct pmuext_feature *feature);

#endif /* PMUEXT_BTF_FILE_H */
