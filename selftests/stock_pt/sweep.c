// SPDX-License-Identifier: GPL-2.0
/* Prints what the built-in driver does with each value of each field. */
#include <stdio.h>
#include <unistd.h>

#include "cpu.h"
#include "pt_audit.h"
#include "pt_config.h"

static const char *outcome(uint64_t config)
{
	uint64_t faults = machine_get("pt.faults", MACHINE_ALL_CPUS);
	struct perf_event_attr attr = pt_attr(PT_BUILT_IN);
	struct pt_trace trace;
	int fd;

	attr.config = config;
	fd = event_try_open(&attr, THIS_TASK, ANY_CPU);
	if (fd < 0)
		return "refused";

	pt_trace_map(&trace, fd, 16 * PT_PAGE, PT_STREAM);
	pt_trace_enable(&trace);
	cpu_pin(1);
	cpu_pin(0);
	pt_trace_finish(&trace);
	pt_trace_close(&trace);
	pt_trace_free(&trace);

	if (machine_get("pt.faults", MACHINE_ALL_CPUS) == faults)
		return "traced";
	return trace.truncated || trace.partial ? "faulted-with-flag" : "faulted";
}

int main(void)
{
	pt_setup();
	for (const struct pt_field *field = pt_fields; field < pt_fields + PT_NR_FIELDS; field++) {
		for (unsigned int value = 0; value < 1U << field->width; value++) {
			uint64_t config = pt_config_with(field, value);

			/* A field with several values is tried without its enable. */
			if (field->width == 1 && value)
				config |= field->enable;
			printf("%s %s=%u\n", outcome(config), field->name, value);
		}
	}
	return 0;
}
