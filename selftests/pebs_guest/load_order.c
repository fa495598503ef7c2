// SPDX-License-Identifier: GPL-2.0
/* pmuext and KVM may come and go in any order. */
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

static void expect(unsigned int records, const char *when)
{
	struct pebs_trial trial = pebs_trial_on(2, HOST_ONE_EVENT);

	ktap_result(pebs_trial_gives(&trial, records), "%s: %u records", when,
		    records);
}

static void remove_kvm(void)
{
	module_remove("kvm_intel");
	module_remove("kvm");
}

int main(void)
{
	pebs_trial_setup();

	remove_kvm();
	pmuext_load_feature("pebs_guest");
	ktap_result(!module_is_loaded("kvm"), "pmuext is active without KVM");

	module_require("kvm_intel");
	expect(TRIAL_RECORDS, "KVM loaded after pmuext");

	pmuext_unload();
	pmuext_load("pebs_guest=0");
	expect(0, "pebs_guest=0");

	pmuext_unload();
	pmuext_load_feature("pebs_guest");
	expect(TRIAL_RECORDS, "KVM loaded before pmuext");

	remove_kvm();
	module_require("kvm_intel");
	expect(TRIAL_RECORDS, "KVM reloaded");
	ktap_finish();
}
