// SPDX-License-Identifier: GPL-2.0
/* All that is hooked while some process is allowed. What turns PEBS on comes last. */
#include "compat/kvm_mmu.h"
#include "guard.h"
#include "hooks.h"
#include "layout.h"
#include "offer.h"
#include "pmi.h"
#include "pmuext.h"
#include "step.h"
#include "switch.h"

static int install(struct pmuext_feature *feature)
{
	int err;

	err = kvm_mmu_attach(feature);
	if (err)
		return err;

	err = pinned_guard_start(feature);
	if (err)
		return err;

	err = pinned_pmi_start(feature);
	if (err)
		goto stop_guard;

	err = pinned_step_start(feature);
	if (err)
		goto stop_pmi;

	err = pinned_switch_start(feature);
	if (!err)
		return 0;

	pinned_step_stop();
stop_pmi:
	pinned_pmi_stop();
stop_guard:
	pinned_guard_stop();
	return err;
}

int pinned_hooks_install(void)
{
	struct pmuext_feature *feature = &pebs_guest_feature;
	int err;

	err = kvm_mmu_get();
	if (err)
		return err;

	err = pmuext_load_kvm_btf(feature) ?: install(feature);
	pmuext_release_btf();
	if (err) {
		kvm_mmu_put();
		return -EOPNOTSUPP;
	}
	pinned_offer_report(feature);
	return 0;
}

void pinned_hooks_remove(void)
{
	pinned_switch_stop();
	pinned_step_stop();
	pinned_pmi_stop();
	pinned_guard_stop();
	kvm_mmu_put();
}
