/* SPDX-License-Identifier: GPL-2.0 */
/* Noticing the kernel's complaints, without copying its log. */
#ifndef HARDWARE_KERNEL_LOG_H
#define HARDWARE_KERNEL_LOG_H

#include <stdbool.h>

/* Reports, as a fact, how many the log holds already. */
void kernel_log_open(void);
/* Whether there is a new one.  Its kind and its function become a detail of the report. */
bool kernel_log_complains(void);

#endif
