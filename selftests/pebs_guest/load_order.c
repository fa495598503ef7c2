// SPDX-License-Identifier: GPL-2.0
/*
 * pmuext and KVM may come and go in any order.
 *
 * Loading kvm.ko is slow on the emulated machine, so this reloads only
 * kvm_intel under a running pmuext, unless given the argument "reload-kvm".
 */
#include <string.h>
#include <unistd.h>

#include "event.h"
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

/* The event that times a guest follows a tracepoint of kvm.ko. */
static void expect_timed(int fd, const char *when)
{
	uint64_t before = event_value(fd);

	expect(TRIAL_RECORDS, when);
	ktap_result(event_value(fd) > before, "and an event that was open before times it");
}

int main(int argc, char **argv)
{
	bool reload_kvm = argc == 2 && !strcmp(argv[1], "reload-kvm");
	int fd;

	if (argc > 1 && !reload_kvm)
		ktap_bail("usage: load_order [reload-kvm]");
	pebs_trial_setup();
	module_require("kvm_intel");

	pmuext_load("pebs_guest=0");
	expect(0, "pebs_guest=0");
	pmuext_unload();

	pmuext_load_feature("pebs_guest");
	expect(TRIAL_RECORDS, "KVM loaded before pmuext");
	remove_kvm();
	pmuext_unload();

	pmuext_load_feature("pebs_guest");
	ktap_result(!module_is_loaded("kvm"), "pmuext is active without KVM");
	fd = pebs_trial_open("active_ns", THIS_TASK, ANY_CPU);
	module_require("kvm_intel");
	expect_timed(fd, "KVM loaded after pmuext");

	module_remove("kvm_intel");
	module_require("kvm_intel");
	expect_timed(fd, "kvm_intel reloaded");

	if (reload_kvm) {
		remove_kvm();
		module_require("kvm_intel");
		expect_timed(fd, "kvm and kvm_intel reloaded");
	}
	close(fd);
	ktap_finish();
}
