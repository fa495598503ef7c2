// SPDX-License-Identifier: GPL-2.0
/* Why guests on this machine may get no PEBS, whatever the feature's state. */
#include <string.h>

#include "advice_pinned.h"

/* Ice Lake's; by itself, KVM offers PEBS on nothing older. */
#define FIRST_PERFMON_WITH_GUEST_PEBS 5

#define USE_A_SERVER "Use an Intel server CPU from Ice Lake on."

static bool cpu_is_suitable(struct feature *feature, const struct host_cpu *cpu)
{
	struct advice **advice = &feature->advice;

	if (!cpu->intel) {
		feature_rule_out(feature, "not an Intel CPU");
		advise(advice, "not_intel", "Only Intel CPUs have PEBS.",
		       USE_A_SERVER);
	} else if (cpu->hybrid) {
		feature_rule_out(feature, "hybrid CPU");
		advise(advice, "hybrid_cpu",
		       "KVM gives guests no PMU on a hybrid CPU.", USE_A_SERVER);
	} else if (!cpu->pebs && cpu->virtual) {
		feature_rule_out(feature, "no PEBS in this virtual machine");
		advise(advice, "virtual_machine",
		       "This is a virtual machine without PEBS.",
		       "Run pmuext on the physical host; guests need nothing.");
	} else if (!cpu->pebs) {
		feature_rule_out(feature, "no PEBS on this CPU");
		advise(advice, "no_pebs", "The kernel found no PEBS on this CPU.",
		       "See 'Performance Events' in dmesg, and the firmware's settings.");
	} else {
		return true;
	}
	return false;
}

static void advise_on_kernel(struct feature *feature,
			     const struct host_kernel *kernel)
{
	advise_on_btf(feature, kernel);
	if (kernel->ftrace_enabled == NO) {
		feature_rule_out(feature, "ftrace is disabled");
		advise(&feature->advice, "ftrace_disabled",
		       "The module's hooks need ftrace.",
		       "As root, run 'sysctl kernel.ftrace_enabled=1', and " RELOAD_MODULE ".");
	}
	advise_on_refusal(feature);
}

static bool offers_no_pebs(const struct host *host)
{
	return host->kvm.offers_pebs == NO ||
	       (host->kvm.offers_pebs == UNKNOWN &&
		host->cpu.perfmon < FIRST_PERFMON_WITH_GUEST_PEBS);
}

static void advise_on_kvm(struct advice **advice, const struct host *host, bool pinned)
{
	const struct host_kvm *kvm = &host->kvm;

	if (!host->cpu.vmx)
		advise(advice, "no_vmx", "VMX is not available, so no guest can run.",
		       "Turn on Intel VT-x in the firmware's settings.");
	else if (!kvm->intel_loaded)
		advise(advice, "kvm_not_loaded",
		       "kvm_intel is not loaded, so no guest can run.",
		       pinned ? "As root, run 'modprobe kvm_intel', after pmuext." :
				"As root, run 'modprobe kvm_intel', before or after pmuext.");

	if (kvm->enable_pmu == NO)
		advise(advice, "kvm_pmu_disabled", "KVM gives guests no PMU.", ENABLE_KVM_PMU);
	else if (!pinned && offers_no_pebs(host))
		advise(advice, "kvm_offers_no_pebs",
		       "This kernel's KVM does not offer PEBS to guests on this CPU.",
		       "Use an Ice Lake server, or a later one with a kernel newer than 6.1.");
}

static void advise_on_mode(struct feature *feature)
{
	const char *mode = feature_attribute(feature, "mode");

	if (mode && !strcmp(mode, "observe"))
		advise(&feature->advice, "observe_mode",
		       "In observe mode, losses are counted but not prevented.",
		       "As root, write 'dedicate' to " PMUEXT_SYSFS "/pebs_guest/mode.");
}

void advise_pebs_guest(struct feature *feature, const struct host *host)
{
	bool pinned = advise_on_pinned(feature, host);

	/* Nothing else is worth doing on the wrong CPU. */
	if (!cpu_is_suitable(feature, &host->cpu))
		return;
	advise_on_kernel(feature, &host->kernel);
	advise_on_kvm(&feature->advice, host, pinned);
	advise_on_mode(feature);
}
