// SPDX-License-Identifier: GPL-2.0
/* Has system_dfl_wq arrived, which replaces system_unbound_wq? */
#include <linux/workqueue.h>

const void *probe = &system_dfl_wq;
