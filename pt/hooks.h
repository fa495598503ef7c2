/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel tells only its own driver: PMIs, VMXON, and its end. */
#ifndef PMUEXT_PT_HOOKS_H
#define PMUEXT_PT_HOOKS_H

struct pmuext_feature;

/* start() changes no kernel code, and sets the status if it fails. */
int pt_hooks_start(struct pmuext_feature *feature);
void pt_hooks_stop(void);

/*
 * Between these, the hooks are armed. Both sleep, and the caller holds neither
 * the hotplug lock nor a perf context's mutex. get() records why it fails.
 */
int pt_hooks_get(void);
void pt_hooks_put(void);

#endif /* PMUEXT_PT_HOOKS_H */
