// SPDX-License-Identifier: GPL-2.0
/* rmmod while a guest runs harms neither the guest nor the host's events. */
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

/* Long enough for a retry timer that had outlived the module to fire. */
#define GUEST_TURN_US	10000
/* Perf by itself would not choose it. */
#define COUNTER		2

static const struct guest_pebs guest = { .events[COUNTER] = EVENT_BRANCHES };

/* The vCPU shares our CPU, and runs only while we sleep.  Returns how much. */
static uint64_t expect(struct vcpu *vcpu, bool sampling, const char *scene,
		       const char *when)
{
	uint64_t iterations = vcpu->mailbox->remaining;
	struct guest_records records;

	guest_pebs_discard(vcpu);
	usleep(GUEST_TURN_US);
	iterations -= vcpu->mailbox->remaining;
	records = guest_pebs_records(vcpu, &guest);
	if (!ktap_result(iterations > GUEST_PEBS_PERIOD && !records.bad &&
			 !!records.good[COUNTER] == sampling,
			 "%s, %s: the guest runs %s PEBS", scene, when,
			 sampling ? "with" : "without"))
		ktap_diag("%lu iterations, %u good records, %u bad", iterations,
			  records.good[COUNTER], records.bad);
	return iterations;
}

/* From another CPU, so that the guest runs throughout. */
static void unload_beside_guest(void)
{
	cpu_pin(TRIAL_CPU + 1);
	pmuext_unload();
	cpu_pin(TRIAL_CPU);
}

static void test_unload(const char *scene, enum host_load load, bool sampling)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	struct host_events host;
	uint64_t iterations;

	pmuext_load_feature("pebs_guest");
	host_events_open(&host, load);
	host_events_mark(&host);
	guest_pebs_prepare(vcpu, &guest);
	vcpu_start_thread(vcpu, guest_pebs_counters(&guest));
	usleep(GUEST_TURN_US);

	iterations = expect(vcpu, sampling, scene, "before rmmod");
	unload_beside_guest();
	iterations += expect(vcpu, sampling, scene, "after rmmod");
	ktap_result(host_events_check(&host, iterations),
		    "%s: the host's events counted throughout", scene);

	/* Nothing is left to give a denied guest its counter. */
	host_events_close(&host);
	expect(vcpu, sampling, scene, "once the host has stopped");

	vcpu_stop_thread(vcpu);
	vm_destroy(vm);
}

int main(void)
{
	pebs_trial_setup();
	test_unload("holding its counter", HOST_THREE_EVENTS, true);
	test_unload("denied its counter", HOST_FOUR_LOADS, false);
	ktap_finish();
}
