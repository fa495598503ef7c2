/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that turn a guest's PEBS off before KVM changes its EPT. */
#ifndef PMUEXT_PINNED_GUARD_H
#define PMUEXT_PINNED_GUARD_H

struct pmuext_feature;

int pinned_guard_start(struct pmuext_feature *feature);
void pinned_guard_stop(void);

#endif /* PMUEXT_PINNED_GUARD_H */
