// SPDX-License-Identifier: GPL-2.0
/* knob [guest]: freeze_on_smi is one setting, and the hardware follows it. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "loop.h"
#include "smm_meter.h"
#include "sysfs.h"
#include "user.h"
#include "vm.h"

#define RACES		150
/* Rounds of the loop, so that the races span more than one write of ours. */
#define SKEW_STEP	16

/* A second writer, on CPU 1. */
struct rival {
	int fd;
	atomic_int round;
	atomic_int done;
	bool failed;
};

static bool all_say(bool freeze)
{
	unsigned int mask = smi_frozen_mask();

	if (mask != (freeze ? SMI_ALL_FROZEN : 0)) {
		ktap_diag("the mask of frozen CPUs is %#x", mask);
		return false;
	}
	return smm_file_is("freeze_on_smi", freeze ? "1" : "0") &&
	       smm_file_is("frozen_cpus", freeze ? "0-1" : "") &&
	       smi_built_in_knob(smi_core_pmu(0)) == freeze &&
	       smi_built_in_knob(smi_core_pmu(1)) == freeze;
}

static void put_bit(int cpu, bool set)
{
	uint64_t others = machine_get("pmu.debugctl", cpu) & ~DEBUGCTL_FREEZE;

	machine_set("pmu.debugctl", cpu, others | (set ? DEBUGCTL_FREEZE : 0));
}

static void test_setting(bool freeze)
{
	smm_set_knob(freeze);
	ktap_result(all_say(freeze), "%d shows in both knobs and in the hardware", freeze);
	ktap_result(smi_counter_is(freeze, 0) && smi_counter_is(freeze, 1),
		    "and the counters of each CPU %s SMM", freeze ? "exclude" : "include");
	ktap_result(smm_file_is("durations", freeze ? "available" : "off: freeze_on_smi is 0"),
		    "and durations are %s", freeze ? "available" : "off");
}

static void test_built_in(void)
{
	bool same = true;

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++) {
		for (int freeze = 0; freeze <= 1; freeze++) {
			smi_set_built_in_knob(smi_core_pmu(cpu), freeze);
			same &= all_say(freeze);
		}
	}
	ktap_result(same, "a write to any built-in knob shows in ours");
}

static void test_bad_writes(bool freeze)
{
	static const char *const texts[] = {
		"2", "-1", "\n", "text", "on", "1x", "1 1", "10", "4294967297",
	};
	bool refused = true;

	ktap_result(!sysfs_write(freeze ? "1\n" : "0\n", SMM_KNOB) && all_say(freeze),
		    "%d may end in a newline", freeze);
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		int err = sysfs_write(texts[i], SMM_KNOB);

		if (err != -EINVAL)
			ktap_diag("writing '%s' gave %d", texts[i], err);
		refused &= err == -EINVAL && all_say(freeze);
	}
	ktap_result(refused, "2, -1, an empty line and text give EINVAL, and it stays %d", freeze);

	/* sysfs answers this one itself. */
	sysfs_write("", SMM_KNOB);
	ktap_result(all_say(freeze), "as it does after a write of no bytes");
}

static void test_unprivileged(void)
{
	user_drop_privilege();
	ktap_result(sysfs_write("0", SMM_KNOB) == -EACCES && all_say(true),
		    "a user without privilege may read it, and not write");
	user_regain_privilege();
}

static void test_read_back(void)
{
	const uint64_t branch_trap = 1 << 1;

	put_bit(1, false);
	ktap_result(smm_file_is("frozen_cpus", "0") && smm_file_is("freeze_on_smi", "1"),
		    "frozen_cpus shows a CPU that has lost the bit");
	smm_set_knob(true);
	ktap_result(all_say(true), "and writing 1 again repairs it");

	machine_set("pmu.debugctl", 1, DEBUGCTL_FREEZE | branch_trap);
	smm_set_knob(false);
	smm_set_knob(true);
	ktap_result(machine_get("pmu.debugctl", 1) == (DEBUGCTL_FREEZE | branch_trap),
		    "the rest of DEBUGCTL is left alone");
	machine_set("pmu.debugctl", 1, DEBUGCTL_FREEZE);
}

static bool put(int fd, bool freeze)
{
	return pwrite(fd, freeze ? "1" : "0", 1, 0) == 1;
}

static void *write_as_rival(void *arg)
{
	struct rival *rival = arg;

	cpu_pin(1);
	for (int round = 1; round <= 2 * RACES; round++) {
		while (rival->round != round)
			;
		loop_run(1 + round / 2 * SKEW_STEP);
		rival->failed |= !put(rival->fd, !(round % 2));
		rival->done = round;
	}
	return NULL;
}

/* The two write opposite values, and the rival starts a little later each time. */
static void test_race(const char *name, const char *path)
{
	struct rival rival = { .fd = open(path, O_WRONLY | O_CLOEXEC) };
	int fd = open(SMM_KNOB, O_WRONLY | O_CLOEXEC), wrong = 0;
	const char *pmu = smi_core_pmu(0);
	pthread_t thread;

	errno = pthread_create(&thread, NULL, write_as_rival, &rival);
	if (errno)
		ktap_bail("starting a thread: %m");
	for (int round = 1; round <= 2 * RACES; round++) {
		rival.round = round;
		wrong += !put(fd, round % 2);
		while (rival.done != round)
			;
		wrong += smi_frozen_mask() != (smi_built_in_knob(pmu) ? SMI_ALL_FROZEN : 0);
	}
	pthread_join(thread, NULL);
	close(rival.fd);
	close(fd);
	if (!ktap_result(!wrong && !rival.failed && all_say(smi_built_in_knob(pmu)),
			 "the hardware ends as the knob does, in a race with %s", name))
		ktap_diag("%d races went wrong", wrong);
}

static void test_races(void)
{
	char path[128];

	snprintf(path, sizeof(path), PMU_SYSFS "/%s/freeze_on_smi", smi_core_pmu(1));
	test_race("the built-in knob", path);
	test_race("another writer of ours", SMM_KNOB);
}

static void test_hotplug(bool freeze)
{
	bool listed;

	smm_set_knob(!freeze);
	cpu_set_online(1, false);
	smm_set_knob(freeze);
	listed = smm_file_is("frozen_cpus", freeze ? "0" : "");
	cpu_set_online(1, true);
	ktap_result(listed && all_say(freeze) && smi_counter_is(freeze, 1),
		    "a CPU that was offline when %d was written takes it on", freeze);
}

static void test_suspend(bool freeze)
{
	smm_set_knob(freeze);
	smi_suspend();
	ktap_result(all_say(freeze) && smi_counter_is(freeze, 0), "%d holds over a suspend",
		    freeze);
}

static void test_guest(void)
{
	struct vm *vm = vm_create(1);

	for (int freeze = 0; freeze <= 1; freeze++) {
		smm_set_knob(freeze);
		ktap_result(smi_guest_counter_is(freeze, &vm->vcpus[0]) && all_say(freeze),
			    "%d holds inside a KVM guest, and after it", freeze);
	}
	ktap_result(smm_file_is("guests", "frozen"), "as the file guests says");
	vm_destroy(vm);
}

static void test_unload(bool freeze)
{
	smm_set_knob(freeze);
	put_bit(1, !freeze);
	pmuext_unload();
	ktap_result(smi_built_in_knob(smi_core_pmu(0)) == freeze &&
		    smi_frozen_mask() == (freeze ? SMI_ALL_FROZEN : 0),
		    "after rmmod the hardware matches the built-in knob, at %d", freeze);
}

int main(int argc, char **argv)
{
	smi_setup();
	pmuext_load_feature("freeze_smi");
	ktap_result(all_say(true), "insmod leaves the setting at 1");

	test_built_in();
	for (int freeze = 0; freeze <= 1; freeze++) {
		test_setting(freeze);
		test_bad_writes(freeze);
		test_hotplug(freeze);
		test_suspend(freeze);
	}
	test_unprivileged();
	test_read_back();
	test_races();
	if (argc > 1 && !strcmp(argv[1], "guest"))
		test_guest();

	test_unload(false);
	pmuext_load_feature("freeze_smi");
	ktap_result(all_say(false), "insmod leaves the setting at 0");
	test_unload(true);
	ktap_finish();
}
