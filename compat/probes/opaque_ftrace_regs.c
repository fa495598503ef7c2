// SPDX-License-Identifier: GPL-2.0
/* Is struct ftrace_regs opaque, with the registers in a type of their own? */
#include <linux/ftrace.h>

const size_t probe = sizeof(struct __arch_ftrace_regs);
