// SPDX-License-Identifier: GPL-2.0
/* Is there a way into a panic that does not go through panic()? */
#include <linux/panic.h>

const void *probe = vpanic;
