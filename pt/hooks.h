/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel tells only its own driver: PMIs, VMXON, and its end. */
#ifndef PMUEXT_PT_HOOKS_H
#define PMUEXT_PT_HOOKS_H

#include <linux/types.h>

struct pmuext_feature;
struct pmuext_hook;

/* start() changes no kernel code, and sets the status if it fails. */
int pt_hooks_start(struct pmuext_feature *feature);
void pt_hooks_stop(void);

/*
 * Between these, the hooks are armed. Both sleep, and the caller holds neither
 * the hotplug lock nor a perf context's mutex. get() records why it fails.
 */
int pt_hooks_get(void);
void pt_hooks_put(void);

/* Arms other hooks of this driver, or gives the reason for refusing the caller's event. */
int pt_arm(struct pmuext_hook *some, size_t count);

#endif /* PMUEXT_PT_HOOKS_H */
