/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint pmuext:smi. For report.c alone. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pmuext

#if !defined(PMUEXT_SMI_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define PMUEXT_SMI_TRACE_H

#include <linux/tracepoint.h>

#include "report.h"

TRACE_DEFINE_ENUM(SMI_FAULT_NONE);
TRACE_DEFINE_ENUM(SMI_FAULT_UNSUPPORTED);
TRACE_DEFINE_ENUM(SMI_FAULT_NOT_FROZEN);
TRACE_DEFINE_ENUM(SMI_FAULT_NO_COUNTER);
TRACE_DEFINE_ENUM(SMI_FAULT_TORN);
TRACE_DEFINE_ENUM(SMI_FAULT_NO_GAP);

TRACE_EVENT_FN(smi,
	TP_PROTO(const struct smi_record *record),
	TP_ARGS(record),

	TP_STRUCT__entry(
		__field(u64, duration_ns)
		__field(u64, error_ns)
		__field(u64, cycles)
		__field(u64, error_cycles)
		__field(u64, window_ns)
		__field(u32, count)
		__field(u32, cpu)
		__field(pid_t, pid)
		__field(u32, fault)
		__array(char, comm, TASK_COMM_LEN)
	),

	TP_fast_assign(
		__entry->duration_ns = record->cost.duration_ns;
		__entry->error_ns = record->cost.error_ns;
		__entry->cycles = record->cost.cycles;
		__entry->error_cycles = record->cost.error_cycles;
		__entry->window_ns = record->cost.window_ns;
		__entry->count = record->cost.count;
		__entry->cpu = smp_processor_id();
		__entry->pid = record->pid;
		__entry->fault = record->cost.fault;
		memcpy(__entry->comm, record->comm, TASK_COMM_LEN);
	),

	TP_printk("cpu=%u comm=%s pid=%d count=%u duration_ns=%llu error_ns=%llu cycles=%llu error_cycles=%llu window_ns=%llu fault=%s",
		  __entry->cpu, __entry->comm, __entry->pid, __entry->count,
		  __entry->duration_ns, __entry->error_ns, __entry->cycles,
		  __entry->error_cycles, __entry->window_ns,
		  __print_symbolic(__entry->fault,
				   { SMI_FAULT_NONE, "none" },
				   { SMI_FAULT_UNSUPPORTED, "unsupported" },
				   { SMI_FAULT_NOT_FROZEN, "not_frozen" },
				   { SMI_FAULT_NO_COUNTER, "no_counter" },
				   { SMI_FAULT_TORN, "torn" },
				   { SMI_FAULT_NO_GAP, "no_gap" })),

	smi_report_enable, smi_report_disable
);

#endif /* PMUEXT_SMI_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH smi
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
