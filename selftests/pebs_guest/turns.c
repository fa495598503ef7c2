// SPDX-License-Identifier: GPL-2.0
/* In a true conflict with flexible host events, host and guest take turns. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "module.h"
#include "pebs_trial.h"
#include "slowdown.h"
#include "sysfs.h"

#define MAX_EVENTS	8
#define FAIR_SHARE	0.40
#define MUX_INTERVAL	PMU_SYSFS "/cpu/perf_event_mux_interval_ms"

/* Loads need counters 0 to 3. The events after them have no part in the conflict. */
static const struct scene {
	const char *name;
	unsigned int loads;
	bool grouped;
	bool of_task;
	/* The guest's event, too, needs counters 0 to 3, as a Linux guest's do. */
	bool confined;
	/* Scaling cannot be true, since much of the events' time is not the guest's work. */
	bool unsteady;
	const char *mux_interval_ms;
	/* The guest's work: so many bursts of so many records, with pauses. */
	unsigned int bursts, records, pause_us;
} scenes[] = {
	{ "four events", 4, .bursts = 4, .records = 1000 },
	{ "a group of four", 4, .grouped = true, .bursts = 4, .records = 1000 },
	{ "four events of the vCPU's thread", 4, .of_task = true, .bursts = 4, .records = 1000 },
	{ "five events that already rotate", 5, .bursts = 4, .records = 1000 },
	{ "a group, with perf's rotation at 1 s", 4, .grouped = true,
	  .mux_interval_ms = "1000", .bursts = 4, .records = 1000 },
	{ "a group, against an event with no other counter to go to", 4, .grouped = true,
	  .confined = true, .bursts = 4, .records = 1000 },
	/* Each burst meets one side's turn, by chance, so it takes many. */
	{ "a vCPU that runs 0.5 ms in 16", 4, .unsteady = true,
	  .bursts = 400, .records = 10, .pause_us = 15300 },
	{ "the same, with a group of its thread", 4, .grouped = true, .of_task = true,
	  .unsteady = true, .bursts = 400, .records = 10, .pause_us = 15300 },
	{ "that group, and a vCPU that runs 2 ms in 16", 4, .grouped = true, .of_task = true,
	  .bursts = 300, .records = 40, .pause_us = 13800 },
};

enum { WANTED_NS, ACTIVE_NS, CROSS_MAPPED_NS, YIELD_SLICE, YIELD_PINNED, HOST_DEFERRED, NR_STATS };

static const char *const aliases[NR_STATS] = {
	"wanted_ns", "active_ns", "lost_cross_mapped_ns",
	"yield_slice", "yield_pinned", "host_deferred",
};

struct outcome {
	double guest_share;
	unsigned int bad_records;
	double least_host_share;
	double worst_scaling_error;
	uint64_t stats[NR_STATS];
};

static int stat_fds[NR_STATS];

static unsigned int open_host_events(const struct scene *scene, int fds[MAX_EVENTS])
{
	static const uint16_t unrelated[] = { EVENT_BRANCHES, EVENT_INSTRUCTIONS };
	unsigned int i;

	for (i = 0; i < scene->loads + 2; i++) {
		bool load = i < scene->loads;
		struct perf_event_attr attr =
			event_attr_raw(load ? EVENT_LOADS : unrelated[i - scene->loads]);

		attr.exclude_host = 1;
		fds[i] = event_try_open_in(&attr, scene->of_task ? THIS_TASK : ANY_TASK, TRIAL_CPU,
					   load && i && scene->grouped ? fds[0] : NO_GROUP, 0);
		if (fds[i] < 0)
			ktap_bail("host event %u gave %d", i, fds[i]);
	}
	return i;
}

static void judge_host_event(int fd, uint64_t truth, struct outcome *outcome)
{
	struct event_count count;
	double share, error;

	event_read(fd, &count);
	share = (double)count.running_ns / count.enabled_ns;
	error = share ? fabs(count.value / share / truth - 1) : 1;
	if (share < outcome->least_host_share)
		outcome->least_host_share = share;
	if (error > outcome->worst_scaling_error)
		outcome->worst_scaling_error = error;
}

static struct guest_pebs guest_of(const struct scene *scene)
{
	return (struct guest_pebs){ .events[0] = scene->confined ? EVENT_STORES : EVENT_BRANCHES };
}

static void run_guest(const struct scene *scene, struct vcpu *vcpu, struct outcome *outcome)
{
	const struct guest_pebs guest = guest_of(scene);
	unsigned int good = 0;

	for (unsigned int i = 0; i < scene->bursts; i++) {
		struct guest_records records;

		guest_pebs_discard(vcpu);
		vcpu_call(vcpu, guest_workload, scene->records * GUEST_PEBS_PERIOD, 0);
		records = guest_pebs_records(vcpu, &guest);
		good += records.good[0];
		outcome->bad_records += records.bad;
		if (scene->pause_us)
			usleep(scene->pause_us);
	}
	outcome->guest_share = (double)good / (scene->bursts * scene->records);
}

static struct outcome play(const struct scene *scene)
{
	struct outcome outcome = { .least_host_share = 1 };
	const struct guest_pebs guest = guest_of(scene);
	struct vm *vm = vm_create(1);
	uint64_t iterations, instructions;
	int fds[MAX_EVENTS];
	unsigned int count;

	guest_pebs_start(&vm->vcpus[0], &guest);
	count = open_host_events(scene, fds);
	iterations = machine_get("guest.loads", TRIAL_CPU);
	instructions = machine_get("guest.instructions", TRIAL_CPU);
	for (int i = 0; i < NR_STATS; i++)
		outcome.stats[i] = event_value(stat_fds[i]);

	run_guest(scene, &vm->vcpus[0], &outcome);

	iterations = machine_get("guest.loads", TRIAL_CPU) - iterations;
	instructions = machine_get("guest.instructions", TRIAL_CPU) - instructions;
	for (unsigned int i = 0; i < count; i++)
		judge_host_event(fds[i], i == count - 1 ? instructions : iterations, &outcome);
	for (int i = 0; i < NR_STATS; i++)
		outcome.stats[i] = event_value(stat_fds[i]) - outcome.stats[i];

	while (count--)
		close(fds[count]);
	vm_destroy(vm);
	return outcome;
}

static void test_scene(const struct scene *scene)
{
	struct outcome got;
	char usual[16];
	double active;

	sysfs_read(usual, sizeof(usual), MUX_INTERVAL);
	sysfs_write(scene->mux_interval_ms ?: usual, MUX_INTERVAL);
	got = play(scene);
	sysfs_write(usual, MUX_INTERVAL);

	ktap_result(got.guest_share >= FAIR_SHARE && !got.bad_records &&
		    got.least_host_share >= FAIR_SHARE,
		    "%s: the guest gets %.1f%% of its records; each host event runs %.1f%% or more",
		    scene->name, 100 * got.guest_share, 100 * got.least_host_share);

	if (scene->unsteady)
		ktap_diag("scaled counts are off by up to %.1f%%", 100 * got.worst_scaling_error);
	else
		ktap_result(got.worst_scaling_error <= 0.05 * slowdown(),
			    "their scaled counts are within %.1f%% of the truth",
			    100 * got.worst_scaling_error);

	active = (double)got.stats[ACTIVE_NS] / got.stats[WANTED_NS];
	if (!ktap_result(fabs(active - got.guest_share) < 0.05 &&
			 got.stats[ACTIVE_NS] + got.stats[CROSS_MAPPED_NS] == got.stats[WANTED_NS] &&
			 got.stats[YIELD_SLICE] && got.stats[HOST_DEFERRED] &&
			 !got.stats[YIELD_PINNED],
			 "pebs_guest says %.1f%%, and that turns are the cause", 100 * active))
		for (int i = 0; i < NR_STATS; i++)
			ktap_diag("%s: %lu", aliases[i], got.stats[i]);
}

static void test_observe(void)
{
	struct outcome got;

	pebs_trial_set_mode("observe");
	got = play(&(struct scene){ .loads = 4, .bursts = 1, .records = 700 });
	ktap_result(!got.guest_share && got.least_host_share == 1 && !got.stats[HOST_DEFERRED],
		    "in observe mode the host has every turn");
}

int main(void)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine's counts");
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");
	for (int i = 0; i < NR_STATS; i++)
		stat_fds[i] = pebs_trial_open(aliases[i], THIS_TASK, ANY_CPU);

	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		test_scene(&scenes[i]);
	test_observe();

	for (int i = 0; i < NR_STATS; i++)
		close(stat_fds[i]);
	ktap_finish();
}
