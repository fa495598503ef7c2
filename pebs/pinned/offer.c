// SPDX-License-Identifier: GPL-2.0
/*
 * Telling KVM that this CPU can give guests PEBS.
 *
 * KVM asks once, as kvm_intel loads, and offers the answer to every VM. That alone
 * is harmless: the kernel still keeps their PEBS counters off at each VM entry.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

#include "compat/exports.h"
#include "hook.h"
#include "offer.h"
#include "pmuext.h"

/* Does not sleep, so removing the hook waits for it. */
static void get_capability_with_pebs(struct x86_pmu_capability *capability)
{
	perf_get_x86_pmu_capability(capability);
	capability->pebs_ept = 1;
	pmuext_active(&pebs_guest_feature);
}

static bool is_in_kvm(unsigned long address)
{
	char name[KSYM_NAME_LEN];

	snprintf(name, sizeof(name), "%ps", (void *)address);
	return strstr(name, " [kvm]");
}

static void notrace on_capability(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (is_in_kvm(parent_ip))
		pmuext_hook_args(fregs)->ip = (unsigned long)get_capability_with_pebs;
}

static struct pmuext_hook hook = {
	.function = "perf_get_x86_pmu_capability",
	.signature = "p",
	.ops = { .func = on_capability, .flags = FTRACE_OPS_FL_IPMODIFY },
};

void pinned_offer_report(struct pmuext_feature *feature)
{
	const struct x86_pmu_capability *heard = pmuext_get_kvm_symbol("kvm_pmu_cap");

	if (heard && heard->version && !heard->pebs_ept)
		pmuext_off(feature, "reload kvm_intel, so that KVM offers guests PEBS");
	else
		pmuext_active(feature);
	if (heard)
		__symbol_put("kvm_pmu_cap");
}

int pinned_offer_start(struct pmuext_feature *feature)
{
	int err = pmuext_hooks_install(feature, &hook, 1);

	if (!err)
		pinned_offer_report(feature);
	return err;
}

void pinned_offer_stop(void)
{
	pmuext_hooks_remove(&hook, 1);
}
