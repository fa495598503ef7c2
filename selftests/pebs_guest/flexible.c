// SPDX-License-Identifier: GPL-2.0
/* Flexible host events that do not need the guest's counter never cost it a record. */
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

#define MAX_EVENTS	10

/* On Ice Lake, loads can use only counters 0 to 3, and branches all eight. */
static const struct scene {
	const char *name;
	uint16_t event;
	unsigned int opened;
	/* How many of them fit beside the guest's event, wherever that is. */
	unsigned int running;
	unsigned int guest_counter;
	unsigned int records;
} scenes[] = {
	{ "three that can move", EVENT_LOADS, 3, 3, 0, TRIAL_RECORDS },
	{ "four that need counters 0-3", EVENT_LOADS, 4, 4, 6, TRIAL_RECORDS },
	{ "six that share counters 0-3", EVENT_LOADS, 6, 4, 6, TRIAL_RECORDS },
	{ "ten that share all counters", EVENT_BRANCHES, 10, 7, 5, TRIAL_RECORDS },
};

/* They count only the guest, whose every iteration has one load and one branch. */
static void open_events(const struct scene *scene, int fds[])
{
	struct perf_event_attr attr = event_attr_raw(scene->event);

	attr.exclude_host = 1;
	for (unsigned int i = 0; i < scene->opened; i++)
		fds[i] = event_open(&attr, ANY_TASK, TRIAL_CPU);
}

static uint64_t sum_and_close_events(const struct scene *scene, const int fds[])
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < scene->opened; i++) {
		sum += event_value(fds[i]);
		close(fds[i]);
	}
	return sum;
}

static void test_scene(const struct scene *scene, bool host_comes_last)
{
	/* As many as guest_pebs_run() makes, which outlast a rotation. */
	const uint64_t iterations = TRIAL_RECORDS * GUEST_PEBS_PERIOD +
				    GUEST_PEBS_PERIOD / 2;
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	struct guest_records records;
	struct guest_pebs guest = {};
	int fds[MAX_EVENTS];
	uint64_t sum;

	guest.events[scene->guest_counter] = EVENT_BRANCHES;
	guest_pebs_prepare(vcpu, &guest);
	if (!host_comes_last)
		open_events(scene, fds);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, guest_pebs_counters(&guest));
	if (host_comes_last)
		open_events(scene, fds);

	guest_pebs_run(vcpu, TRIAL_RECORDS);
	records = guest_pebs_records(vcpu, &guest);
	sum = sum_and_close_events(scene, fds);
	vm_destroy(vm);

	if (!ktap_result(records.good[scene->guest_counter] == scene->records &&
			 !records.bad && sum == scene->running * iterations,
			 "counter %u %s %s: %u records, and %u always count",
			 scene->guest_counter, host_comes_last ? "before" : "after",
			 scene->name, scene->records, scene->running))
		ktap_diag("%u good records, %u bad; the host counted %lu of %lu",
			  records.good[scene->guest_counter], records.bad, sum,
			  scene->running * iterations);
}

int main(void)
{
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");

	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		test_scene(&scenes[i], false);
		test_scene(&scenes[i], true);
	}
	ktap_finish();
}
