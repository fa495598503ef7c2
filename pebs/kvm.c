// SPDX-License-Identifier: GPL-2.0
/* KVM's side of a guest counter, without linking against kvm.ko. */
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/string.h>

#include "kvm.h"
#include "layout.h"
#include "pmuext.h"

#define HANDLER_NAME	"kvm_perf_overflow"

/*
 * These are in the kernel's headers. But as we import nothing from KVM, no
 * symbol version would stop a module that was built from the wrong ones.
 */
static const struct pmuext_member pmc_members[] = {
	PMUEXT_MEMBER(kvm_pmc, idx),
	PMUEXT_MEMBER(kvm_pmc, is_paused),
	PMUEXT_MEMBER(kvm_pmc, eventsel),
	PMUEXT_MEMBER(kvm_pmc, perf_event),
	PMUEXT_MEMBER(kvm_pmc, vcpu),
	PMUEXT_MEMBER(kvm_pmc, current_config),
	{}
};

static const struct pmuext_member pmu_members[] = {
	PMUEXT_MEMBER(kvm_pmu, fixed_ctr_ctrl),
	PMUEXT_MEMBER(kvm_pmu, global_ctrl),
	PMUEXT_MEMBER(kvm_pmu, gp_counters),
	PMUEXT_MEMBER(kvm_pmu, fixed_counters),
	PMUEXT_MEMBER(kvm_pmu, reprogram_pmi),
	PMUEXT_MEMBER(kvm_pmu, pebs_enable),
	PMUEXT_MEMBER(kvm_pmu, host_cross_mapped_mask),
	{}
};

static const struct pmuext_member vcpu_members[] = {
	PMUEXT_MEMBER(kvm_vcpu, requests),
	PMUEXT_MEMBER(kvm_vcpu, arch),
	{}
};

static const struct pmuext_member vcpu_arch_members[] = {
	PMUEXT_MEMBER(kvm_vcpu_arch, pmu),
	{}
};

static const struct pmuext_layout layouts[] = {
	{ "kvm_pmc", sizeof(struct kvm_pmc), pmc_members },
	{ "kvm_pmu", 0, pmu_members },
	{ "kvm_vcpu", 0, vcpu_members },
	{ "kvm_vcpu_arch", 0, vcpu_arch_members },
};

/*
 * KVM's overflow handler, which tells its events from all others. It is learnt
 * from the first such event, so it does not matter when kvm.ko loads.
 */
static perf_overflow_handler_t kvm_handler __read_mostly;

static noinline bool learn_handler(perf_overflow_handler_t handler)
{
	char name[sizeof(HANDLER_NAME " [kvm]") + 1];

	snprintf(name, sizeof(name), "%ps", handler);
	if (strcmp(name, HANDLER_NAME " [kvm]") && strcmp(name, HANDLER_NAME))
		return false;

	WRITE_ONCE(kvm_handler, handler);
	return true;
}

bool pebs_kvm_owns(const struct perf_event *event)
{
	perf_overflow_handler_t known = READ_ONCE(kvm_handler);

	if (likely(known))
		return event->overflow_handler == known;
	return learn_handler(event->overflow_handler);
}

/*
 * Have KVM disable and enable the counter's event before it next enters the
 * guest. A caller on another CPU has to kick the vCPU. KVM drops an overflow that
 * arrives meanwhile, so this is only for a counter that is not running in the
 * guest, or is about to lose its PEBS anyway.
 */
void pebs_kvm_reprogram(struct kvm_pmc *pmc)
{
	set_bit(pmc->idx, pmc->vcpu->arch.pmu.reprogram_pmi);
	kvm_make_request(KVM_REQ_PMU, pmc->vcpu);
}

/*
 * Likewise, but with a new event, which perf schedules after all the thread's
 * other pinned events. If the old one failed again, it would take the younger of
 * them with it. 0 is how KVM itself says that there is no event to reuse.
 */
void pebs_kvm_recreate(struct kvm_pmc *pmc)
{
	WRITE_ONCE(pmc->current_config, 0);
	pebs_kvm_reprogram(pmc);
}

/* kvm.ko has no events by the time it goes, so none can teach us it again. */
static int forget_handler(struct notifier_block *block, unsigned long state,
			  void *module)
{
	if (state == MODULE_STATE_GOING &&
	    within_module((unsigned long)READ_ONCE(kvm_handler), module))
		WRITE_ONCE(kvm_handler, NULL);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = forget_handler,
};

int pebs_kvm_start(struct pmuext_feature *feature)
{
	int err = pmuext_check_layouts(feature, layouts, ARRAY_SIZE(layouts));

	if (err)
		return err;

	err = register_module_notifier(&module_notifier);
	if (err)
		return pmuext_unsupported(feature,
			"cannot watch for kvm.ko to unload (%pe)", ERR_PTR(err));
	return 0;
}

void pebs_kvm_stop(void)
{
	unregister_module_notifier(&module_notifier);
}
