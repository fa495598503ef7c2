/* SPDX-License-Identifier: GPL-2.0 */
/* What a decoder has to know of the running kernel, to find its code in another boot. */
#ifndef PMUEXT_PT_FLIGHT_KERNEL_H
#define PMUEXT_PT_FLIGHT_KERNEL_H

#include "flight_format.h"

/* The release, the build ID and the symbols. This sleeps. */
void pt_flight_describe_kernel(struct pt_flight_dump *dump);

/* The modules. In any context. */
void pt_flight_describe_modules(struct pt_flight_dump *dump);

#endif /* PMUEXT_PT_FLIGHT_KERNEL_H */
