/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_HYPERCALL_H
#define MODEL_HYPERCALL_H

#include "cpu.h"

/* Serves one of the calls of ../call.h, taking and leaving registers. */
void hypercall(struct cpu *cpu, u32 op);

#endif /* MODEL_HYPERCALL_H */
