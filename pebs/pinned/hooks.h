/* SPDX-License-Identifier: GPL-2.0 */
/* All that is hooked while some process is allowed. */
#ifndef PMUEXT_PINNED_HOOKS_H
#define PMUEXT_PINNED_HOOKS_H

/*
 * These sleep, and the caller serialises them. The error is -ENODEV without KVM,
 * or -EOPNOTSUPP with the reason in the feature's status.
 */
int pinned_hooks_install(void);
void pinned_hooks_remove(void);

#endif /* PMUEXT_PINNED_HOOKS_H */
