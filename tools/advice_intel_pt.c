// SPDX-License-Identifier: GPL-2.0
/* Why a trace on this machine may fail, or not be the module's. */
#include <string.h>

#include "feature.h"
#include "pmu_view.h"

#define USE_BROADWELL "Use an Intel CPU from Broadwell on."

static bool cpu_is_suitable(struct feature *feature, const struct host_cpu *cpu)
{
	struct advice **advice = &feature->advice;

	if (!cpu->intel) {
		feature_rule_out(feature, "not an Intel CPU");
		advise(advice, "not_intel", "Only Intel CPUs have Processor Trace.",
		       USE_BROADWELL);
	} else if (!cpu->pt && cpu->virtual) {
		feature_rule_out(feature, "no Processor Trace in this virtual machine");
		advise(advice, "virtual_machine",
		       "This is a virtual machine without Processor Trace.",
		       "Trace on the physical host.");
	} else if (!cpu->pt) {
		feature_rule_out(feature, "this CPU has no Processor Trace");
		advise(advice, "no_pt",
		       "The kernel found no Processor Trace on this CPU.",
		       USE_BROADWELL);
	} else if (!cpu->perfmon) {
		feature_rule_out(feature, "this CPU has no core PMU to deliver the PMI");
		advise(advice, "no_core_pmu",
		       "Tracing needs the interrupt of the CPU's performance counters.",
		       "Turn them on in the firmware's or the hypervisor's settings.");
	} else {
		return true;
	}
	return false;
}

static void advise_on_name(struct feature *feature)
{
	struct pmu_rename rename = { feature_attribute(feature, "pmu"), "intel_pt" };

	if (rename.pmu && !pmu_view_shows("/sys", &rename))
		advise(&feature->advice, "name_taken",
		       "To perf and gdb, intel_pt is still the built-in driver.",
		       "Start them with 'pmuext run --', or boot with initcall_blacklist=pt_init.");
}

/* Only an MSR tells which CPUs these are, so it takes a refusal to know. */
static void advise_on_vmx(struct feature *feature, const struct host_kvm *kvm)
{
	const char *rejection = feature_attribute(feature, "last_rejection");

	if (kvm->intel_loaded && rejection && strstr(rejection, "VMX"))
		advise(&feature->advice, "vmx_in_use",
		       "This CPU cannot trace while KVM has VMX turned on.",
		       "Stop all guests; from Linux 6.12 on, also unload kvm_intel.");
}

void advise_intel_pt(struct feature *feature, const struct host *host)
{
	if (!cpu_is_suitable(feature, &host->cpu))
		return;
	advise_on_btf(feature, &host->kernel);
	advise_on_refusal(feature);
	/* The hooks are armed at open, so this is no obstacle to loading. */
	if (host->kernel.ftrace_enabled == NO)
		advise(&feature->advice, "ftrace_disabled",
		       "No trace can start without ftrace.",
		       "As root, run 'sysctl kernel.ftrace_enabled=1'.");
	if (feature->state != FEATURE_ACTIVE)
		return;
	advise_on_vmx(feature, &host->kvm);
	advise_on_name(feature);
}
