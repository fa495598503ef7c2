// SPDX-License-Identifier: GPL-2.0
/* Has hrtimer_setup() arrived, which replaces hrtimer_init()? */
#include <linux/hrtimer.h>

const void *probe = hrtimer_setup;
