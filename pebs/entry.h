/* SPDX-License-Identifier: GPL-2.0 */
/* What becomes of each guest PEBS counter at each VM entry. */
#ifndef PMUEXT_PEBS_ENTRY_H
#define PMUEXT_PEBS_ENTRY_H

struct pmuext_feature;

int pebs_entry_start(struct pmuext_feature *feature);
void pebs_entry_stop(void);

/* VM entries are counted only between a get and its put. Both sleep. */
int pebs_entry_get(void);
void pebs_entry_put(void);

#endif /* PMUEXT_PEBS_ENTRY_H */
