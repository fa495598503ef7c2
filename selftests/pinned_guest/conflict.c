// SPDX-License-Identifier: GPL-2.0
/* inst_retired.prec_dist can use only counter 1, and a guest wants that counter too. */
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "pebs_trial.h"
#include "pinned.h"

#define EVENT_PREC_DIST	0x01c0
#define BURSTS		12
#define BURST_RECORDS	250
#define FAIR_SHARE	0.40

static const struct scene {
	const char *name;
	bool precise;
	bool pinned;
	/* The guest's event is prec_dist too, and so has nowhere else to go. */
	bool confined;
} scenes[] = {
	{ "counted" },
	{ "sampled with PEBS", .precise = true },
	{ "counted, against the guest's own prec_dist", .confined = true },
	{ "sampled, against the guest's own prec_dist", .precise = true, .confined = true },
	{ "pinned", .pinned = true },
	{ "pinned and sampled, against the guest's own", true, true, true },
};

static int open_host_event(const struct scene *scene)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_PREC_DIST);

	attr.pinned = scene->pinned;
	if (scene->precise) {
		attr.precise_ip = 2;
		attr.exclude_guest = 1;
		attr.sample_period = 100003;
	}
	return event_open(&attr, ANY_TASK, TRIAL_CPU);
}

static double share_of_host(int fd)
{
	struct event_count count;

	return event_read(fd, &count) && count.value ?
	       (double)count.running_ns / count.enabled_ns : 0;
}

static double share_of_guest(const struct scene *scene, struct vcpu *vcpu, unsigned int bursts)
{
	/* The workload's loop has five instructions. */
	unsigned int per_record = GUEST_PEBS_PERIOD / (scene->confined ? 5 : 1), records = 0;

	for (unsigned int i = 0; i < bursts; i++) {
		guest_pebs_discard(vcpu);
		vcpu_call(vcpu, guest_workload, BURST_RECORDS * per_record, 0);
		records += guest_pebs_held(vcpu);
	}
	return (double)records / (bursts * BURST_RECORDS);
}

static void test_scene(const struct scene *scene)
{
	const struct guest_pebs pebs = {
		.events[1] = scene->confined ? EVENT_PREC_DIST : EVENT_BRANCHES,
	};
	unsigned int bursts = (scene->pinned ? 2 : BURSTS) * (scene->confined ? 5 : 1);
	struct vm *vm = pinned_sampling_vm(&pebs);
	struct vcpu *vcpu = &vm->vcpus[0];
	int fd = open_host_event(scene);
	double guest = share_of_guest(scene, vcpu, bursts), host = share_of_host(fd);

	ktap_result(scene->pinned ? host == 1 && !guest : host >= FAIR_SHARE && guest >= FAIR_SHARE,
		    "%s: the host's runs %.0f%% of the time, and the guest gets %.0f%% of its records",
		    scene->name, 100 * host, 100 * guest);

	close(fd);
	usleep(30000);
	share_of_guest(scene, vcpu, 2);
	guest = share_of_guest(scene, vcpu, 2);
	ktap_result(guest > 0.97, "afterwards the guest gets %.0f%%", 100 * guest);
	vm_destroy(vm);
}

/* A waiting event on counters 4 to 7 would make PEBS_ENABLE fault. */
static void test_all_pebs_counters_taken(void)
{
	const struct guest_pebs pebs = { .events[0] = EVENT_LOADS };
	struct perf_event_attr attr = event_attr_raw(EVENT_LOADS);
	struct vm *vm = pinned_sampling_vm(&pebs);
	int fds[4];
	double guest;

	for (int i = 0; i < 4; i++)
		fds[i] = event_try_open_in(&attr, ANY_TASK, TRIAL_CPU, i ? fds[0] : NO_GROUP, 0);
	guest = share_of_guest(&scenes[0], &vm->vcpus[0], 4);
	ktap_result(fds[3] >= 0 && guest > 0.97,
		    "a group that needs every counter with PEBS leaves the guest %.0f%%",
		    100 * guest);
	for (int i = 0; i < 4; i++)
		close(fds[i]);
	vm_destroy(vm);
}

/* It would get no PEBS in its turns. */
static void test_not_allowed(void)
{
	const struct guest_pebs pebs = { .events[1] = EVENT_BRANCHES };
	struct vm *vm = vm_create(1);
	int fd;

	guest_pebs_start(&vm->vcpus[0], &pebs);
	fd = open_host_event(&scenes[0]);
	ktap_result(!share_of_guest(&scenes[0], &vm->vcpus[0], 4) && share_of_host(fd) == 1,
		    "a guest that is not allowed takes no turn from the host");
	close(fd);
	vm_destroy(vm);
}

int main(void)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine, which survives a failure");
	pebs_trial_setup();
	pinned_load();
	test_not_allowed();

	pinned_allow(getpid());
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		test_scene(&scenes[i]);
	test_all_pebs_counters_taken();
	ktap_finish();
}
