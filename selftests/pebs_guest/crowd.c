// SPDX-License-Identifier: GPL-2.0
/* Two VMs of two vCPUs move between two CPUs, while host events come and go. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "module.h"
#include "pebs_trial.h"

#define NR_VCPUS	4
#define HOST_CPUS	2
#define NR_SLOTS	12
/* A round does not fill a buffer. */
#define STEPS		40
#define STEP_US		1500

/* No two have a counter for the same event, so a stray record cannot pass. */
static const struct guest_pebs guests[NR_VCPUS] = {
	{ .events = { [0] = EVENT_BRANCHES } },
	{ .events = { [1] = EVENT_LOADS, [6] = EVENT_BRANCHES } },
	{ .events = { [0] = EVENT_STORES } },
	{ .events = { [2] = EVENT_BRANCHES, [3] = EVENT_LOADS } },
};

static struct vcpu *vcpus[NR_VCPUS];
static unsigned int good[NR_VCPUS][GUEST_COUNTERS], bad;
static uint64_t found;

static int open_random_event(void)
{
	struct perf_event_attr attr = event_attr_raw(random() % 4 ? EVENT_LOADS : EVENT_BRANCHES);

	attr.pinned = !(random() % 3);
	if (!(random() % 12)) {
		attr.precise_ip = 1;
		attr.sample_period = 5000;
	}
	attr.exclude_guest = attr.precise_ip || random() % 2;
	return event_open(&attr, ANY_TASK, random() % HOST_CPUS);
}

static void disturb(int slots[NR_SLOTS])
{
	int *slot = &slots[random() % NR_SLOTS];
	cpu_set_t cpus = {};

	if (*slot) {
		close(*slot);
		*slot = 0;
	}
	if (random() % 4)
		*slot = open_random_event();

	CPU_SET(random() % HOST_CPUS, &cpus);
	if (sched_setaffinity(vcpus[random() % NR_VCPUS]->tid, sizeof(cpus), &cpus))
		ktap_bail("moving a vCPU: %m");
}

static void collect(int i)
{
	struct guest_records records = guest_pebs_records(vcpus[i], &guests[i]);

	bad += records.bad;
	found += guest_pebs_held(vcpus[i]);
	for (int counter = 0; counter < GUEST_COUNTERS; counter++)
		good[i][counter] += records.good[counter];
	guest_pebs_discard(vcpus[i]);
}

static void play_round(void)
{
	int slots[NR_SLOTS] = {};

	for (int i = 0; i < NR_VCPUS; i++)
		vcpu_start_thread(vcpus[i], guest_pebs_counters(&guests[i]));
	for (int step = 0; step < STEPS; step++) {
		disturb(slots);
		usleep(STEP_US);
	}
	for (int i = 0; i < NR_VCPUS; i++) {
		vcpu_stop_thread(vcpus[i]);
		collect(i);
	}
	for (int i = 0; i < NR_SLOTS; i++)
		if (slots[i])
			close(slots[i]);
}

static bool all_sampled(void)
{
	bool ok = true;

	for (int i = 0; i < NR_VCPUS; i++) {
		for (int counter = 0; counter < GUEST_COUNTERS; counter++) {
			if (!guests[i].events[counter])
				continue;
			ktap_diag("vCPU %d, counter %d: %u records", i, counter, good[i][counter]);
			ok &= good[i][counter] > 0;
		}
	}
	return ok;
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 2;
	struct vm *vms[NR_VCPUS / 2];
	uint64_t written;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine's count of records");
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");
	for (int i = 0; i < NR_VCPUS; i++) {
		if (!(i % 2))
			vms[i / 2] = vm_create(2);
		vcpus[i] = &vms[i / 2]->vcpus[i % 2];
		guest_pebs_prepare(vcpus[i], &guests[i]);
	}

	written = machine_get("pebs.guest_records", MACHINE_ALL_CPUS);
	while (rounds--)
		play_round();
	written = machine_get("pebs.guest_records", MACHINE_ALL_CPUS) - written;

	ktap_result(all_sampled(), "every counter of every vCPU gets records");
	ktap_result(!bad, "no record names a counter or an instruction of another's");
	ktap_result(found == written, "the guests' own buffers hold %lu of the %lu written", found,
		    written);
	vm_destroy(vms[0]);
	vm_destroy(vms[1]);
	ktap_finish();
}
