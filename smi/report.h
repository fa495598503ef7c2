/* SPDX-License-Identifier: GPL-2.0 */
/* A record for each window that held an SMI, through a tracepoint. */
#ifndef PMUEXT_SMI_REPORT_H
#define PMUEXT_SMI_REPORT_H

#include <linux/sched.h>

#include "window.h"

struct smi_record {
	struct smi_cost cost;
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

/* The tracepoint exists for as long as the module. It works between these two. */
void smi_reports_start(void);
void smi_reports_stop(void);

/* Charge the current task, with IRQs off; @later waits until they are on. */
void smi_report(const struct smi_cost *cost, bool later);

/* For the tracepoint, as it gains its first probe and loses its last. */
int smi_report_enable(void);
void smi_report_disable(void);

#endif /* PMUEXT_SMI_REPORT_H */
