// SPDX-License-Identifier: GPL-2.0
/* A record for each window that held an SMI, through a tracepoint. */
#include <linux/capability.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "hold.h"
#include "pmuext.h"
#include "report.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/*
 * While perf schedules events, those that listen to the tracepoint may be off
 * the CPU and would miss a record. It waits here; a count of 0 means none.
 */
static DEFINE_PER_CPU(struct smi_record, waiting);
static DEFINE_PER_CPU(struct irq_work, works);

/* Under tracepoints_mutex. */
static struct smi_hold *hold;

static void send_waiting(struct irq_work *unused)
{
	struct smi_record *record = this_cpu_ptr(&waiting);

	if (record->cost.count)
		trace_smi(record);
	record->cost.count = 0;
}

void smi_report(const struct smi_cost *cost, bool later)
{
	struct smi_record *record = this_cpu_ptr(&waiting);

	send_waiting(NULL);

	record->cost = *cost;
	record->pid = current->pid;
	strscpy_pad(record->comm, current->comm, sizeof(record->comm));

	if (later)
		irq_work_queue(this_cpu_ptr(&works));
	else
		send_waiting(NULL);
}

/*
 * With the feature off, somebody who enables every tracepoint must see no error.
 * One who comes too early must, since this runs for the first user alone.
 */
int smi_report_enable(void)
{
	struct smi_hold *taken;

	if (!pmuext_is_running(&freeze_smi_feature))
		return THIS_MODULE->state == MODULE_STATE_COMING ? -EBUSY : 0;

	taken = smi_hold_get_for_tracing();
	if (IS_ERR(taken))
		return PTR_ERR(taken);
	hold = taken;
	return 0;
}

void smi_report_disable(void)
{
	if (hold)
		smi_hold_put(hold);
	hold = NULL;
}

/* perf lets any user count a tracepoint, and this one takes counters. */
static int check_permission(struct trace_event_call *call, struct perf_event *event)
{
	return event->parent || perfmon_capable() ? 0 : -EACCES;
}

void smi_reports_start(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(works, cpu) = IRQ_WORK_INIT_HARD(send_waiting);

	/* TRACE_EVENT_PERF_PERM() makes an initcall, and a module has only one. */
	event_smi.perf_perm = check_permission;
}

/* A hold keeps the module, so nothing is being measured. */
void smi_reports_stop(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&works, cpu));
}
