// SPDX-License-Identifier: GPL-2.0
#include "module.h"
#include "our_events.h"
#include "pt_trace.h"
#include "sysfs.h"

#define MAX_KINDS	5

static bool has_pmu(const char *name)
{
	char type[16];

	return !sysfs_read(type, sizeof(type), PMU_SYSFS "/%s/type", name);
}

static struct our_event counter(const char *pmu, const char *alias, pid_t task)
{
	return (struct our_event){ pmu, alias, event_attr_named(pmu, alias), task };
}

const struct our_event *our_events(void)
{
	static struct our_event events[MAX_KINDS + 1];
	struct our_event *next = events;
	char name[16];

	if (has_pmu("pebs_guest"))
		*next++ = counter("pebs_guest", "wanted_ns", THIS_TASK);
	if (!sysfs_read(name, sizeof(name), PMUEXT_SYSFS "/intel_pt/pmu"))
		*next++ = (struct our_event){ pt_our_pmu(), "trace", pt_attr(pt_our_pmu()) };
	if (has_pmu("smm"))
		*next++ = counter("smm", "smi_count", THIS_TASK);
	if (has_pmu("smm") && __builtin_cpu_is("intel"))
		*next++ = counter("smm", "smm_cycles", THIS_TASK);
	if (has_pmu("amdvi_0"))
		*next++ = counter("amdvi_0", "vi_mem_trans_total", ANY_TASK);
	next->pmu = NULL;
	return events;
}
