/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a guest its PEBS counters and its DS area, at each VM entry. */
#ifndef PMUEXT_PINNED_SWITCH_H
#define PMUEXT_PINNED_SWITCH_H

struct pmuext_feature;

/* Whether the kernel leaves PEBS on across a VM entry, as it does with isolation. Sleeps. */
int pinned_switch_check(struct pmuext_feature *feature);

int pinned_switch_start(struct pmuext_feature *feature);
void pinned_switch_stop(void);

#endif /* PMUEXT_PINNED_SWITCH_H */
