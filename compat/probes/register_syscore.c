// SPDX-License-Identifier: GPL-2.0
/* Are system core operations registered with data, in a structure of their own? */
#include <linux/syscore_ops.h>

const void *probe = register_syscore;
