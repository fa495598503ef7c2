/* SPDX-License-Identifier: GPL-2.0 */
/* Between these, the status says whether KVM's mediated vPMU leaves guests without PEBS. */
#ifndef PMUEXT_PEBS_MEDIATED_H
#define PMUEXT_PEBS_MEDIATED_H

struct pmuext_feature;

int pebs_mediated_start(struct pmuext_feature *feature);
void pebs_mediated_stop(void);

#endif /* PMUEXT_PEBS_MEDIATED_H */
