/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing one address space on a CPU. */
#ifndef PMUEXT_PT_CR3_H
#define PMUEXT_PT_CR3_H

#include "terms.h"

/* For pt_terms_get() and pt_terms_put(). */
int pt_cr3_get(struct pt_terms *terms, const struct perf_event *event);
void pt_cr3_put(const struct pt_terms *terms);

#endif /* PMUEXT_PT_CR3_H */
