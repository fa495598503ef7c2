/* SPDX-License-Identifier: GPL-2.0 */
/* Telling KVM that this CPU can give guests PEBS. */
#ifndef PMUEXT_PINNED_OFFER_H
#define PMUEXT_PINNED_OFFER_H

struct pmuext_feature;

int pinned_offer_start(struct pmuext_feature *feature);
void pinned_offer_stop(void);

/* Sets the status by whether KVM has heard. */
void pinned_offer_report(struct pmuext_feature *feature);

#endif /* PMUEXT_PINNED_OFFER_H */
