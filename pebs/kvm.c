// SPDX-License-Identifier: GPL-2.0
/* KVM's side of a guest counter, without linking against kvm.ko. */
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/string.h>

#include "compat/kvm_pmu.h"
#include "kvm.h"
#include "pmuext.h"

#define HANDLER_NAME	"kvm_perf_overflow"

/*
 * A bit of host_cross_mapped_mask that no counter has. KVM computes that mask anew
 * at each VM entry and reads it nowhere else, so a mark there lasts until the next.
 */
#define ASKED_BIT	(X86_PMC_IDX_MAX - 1)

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

static unsigned long *marks_of(struct kvm_vcpu *vcpu)
{
	return (unsigned long *)&vcpu->arch.pmu.host_cross_mapped_mask;
}

/*
 * Whether KVM has not entered the guest since our last request. It serves every
 * request first, so whoever asks at intervals has to wait for this to end: in a
 * thread with many events, serving one can outlast any interval. KVM_REQ_PMU cannot
 * tell, because KVM raises that itself whenever the thread is scheduled in.
 */
bool pebs_kvm_is_serving(const struct kvm_pmc *pmc)
{
	return test_bit(ASKED_BIT, marks_of(pmc->vcpu));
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
	set_bit(ASKED_BIT, marks_of(pmc->vcpu));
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
	return kvm_pmu_attach(feature) ?:
	       pmuext_try(feature, "watch for kvm.ko to unload",
			  register_module_notifier(&module_notifier));
}

void pebs_kvm_stop(void)
{
	unregister_module_notifier(&module_notifier);
}
