/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a guest's PEBS event on the counter that the guest chose. */
#ifndef PMUEXT_PEBS_DEDICATE_H
#define PMUEXT_PEBS_DEDICATE_H

#include <linux/types.h>

struct pmuext_feature;

/* The hooks change nothing until pebs_dedicate_set(true). */
int pebs_dedicate_start(struct pmuext_feature *feature);
void pebs_dedicate_stop(void);

/* Looks again at every guest event, for when more of them may claim their counters. */
void pebs_dedicate_repair(void);
void pebs_dedicate_set(bool on);
bool pebs_dedicate_is_on(void);

#endif /* PMUEXT_PEBS_DEDICATE_H */
