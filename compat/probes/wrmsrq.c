// SPDX-License-Identifier: GPL-2.0
/* Do the accessors of a whole MSR end in q, rather than l? */
#include <linux/kernel.h>
#include <asm/msr.h>

const void *probe = wrmsrq_safe;
