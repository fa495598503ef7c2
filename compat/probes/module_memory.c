// SPDX-License-Identifier: GPL-2.0
/* Has a module a piece of memory for each use, and not two layouts? */
#include <linux/module.h>

const size_t probe = sizeof(struct module_memory);
