/* SPDX-License-Identifier: GPL-2.0 */
/* All four features in use at once, on a machine that has them. */
#ifndef SELFTESTS_ALL_FEATURES_H
#define SELFTESTS_ALL_FEATURES_H

#include "guest_pebs.h"
#include "pt_trace.h"

struct all_features {
	struct vm *vm;
	struct pt_trace trace;
	int guest_time, smm_cycles, transactions;
};

/* For the calling thread, which stays on CPU 0.  A failure ends the test. */
void all_features_open(struct all_features *all);
void all_features_close(struct all_features *all);

/* Gives each some work, and returns whether each has seen it.  If not, says why. */
bool all_features_work(struct all_features *all);

#endif
