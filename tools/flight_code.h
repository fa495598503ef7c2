/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions of an image, as a trace of that kernel sees them. */
#ifndef TOOLS_FLIGHT_CODE_H
#define TOOLS_FLIGHT_CODE_H

#include "flight_image.h"
#include "flight_ipt.h"

/* A function's call of ftrace comes first, or after an ENDBR. */
#define FTRACE_MAX_OFFSET	4

#define DIRECT_CALL_SIZE	5

/*
 * A branch to a thunk counts as the branch that the thunk stands for, and a call
 * of ftrace as no branch.  One program uses this with one image.
 */
struct flight_insn flight_code_at(const struct flight_image *image, uint64_t address);

#endif
