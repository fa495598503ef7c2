/* SPDX-License-Identifier: GPL-2.0 */
/* The end of each stay in a guest, for the events that count time. */
#ifndef PMUEXT_PEBS_EXIT_H
#define PMUEXT_PEBS_EXIT_H

struct pmuext_feature;

int pebs_exit_start(struct pmuext_feature *feature);
void pebs_exit_stop(void);

/* VM exits are seen only between a get and its put. Both sleep. */
int pebs_exit_get(void);
void pebs_exit_put(void);

#endif /* PMUEXT_PEBS_EXIT_H */
