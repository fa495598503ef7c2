/* SPDX-License-Identifier: GPL-2.0 */
/* Why an event or a filter was last refused. */
#ifndef PMUEXT_PT_REJECTION_H
#define PMUEXT_PT_REJECTION_H

#include "pmuext.h"

#define pt_reject(err, ...)	pmuext_reject(&intel_pt_feature, err, __VA_ARGS__)

#endif /* PMUEXT_PT_REJECTION_H */
