// SPDX-License-Identifier: GPL-2.0
/*
 * live [LOADS]: changes under a guest that samples, takes turns, or has no counter.
 * With an argument, only so many loads and unloads.
 */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

#define GUEST_CPU	(TRIAL_CPU + 1)
#define MAX_RIVALS	8
/* Longer than two turns of one side, and than the wait for a revival. */
#define WATCH_US	30000

/* Against four loads, branches have other counters to go to, and stores none. */
static const struct state {
	const char *name;
	struct guest_pebs guest;
	int nr_rivals;
	uint16_t rival_event;
	bool pinned;
	/* On a stock kernel the guest's event has one of their counters. */
	bool rotate;
} states[] = {
	{ "a guest that samples", { .events[2] = EVENT_BRANCHES } },
	{ "a guest that takes turns", { .events[2] = EVENT_BRANCHES }, 4, EVENT_LOADS },
	{ "a guest that is parked by turns", { .events[2] = EVENT_STORES }, 4, EVENT_LOADS,
	  .rotate = true },
	{ "a guest with no counter", { .events[2] = EVENT_STORES }, 8, EVENT_BRANCHES, true },
};

struct scene {
	const struct state *state;
	struct vm *vm;
	int rivals[MAX_RIVALS + 1];
	int open;
};

static void move_vcpu(struct scene *scene, int cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(scene->vm->vcpus[0].tid, sizeof(cpus), &cpus))
		ktap_bail("moving a vCPU: %m");
}

static void open_rivals(struct scene *scene)
{
	struct perf_event_attr attr = event_attr_raw(scene->state->rival_event);

	attr.pinned = scene->state->pinned;
	for (scene->open = 0; scene->open < scene->state->nr_rivals; scene->open++)
		scene->rivals[scene->open] = event_open(&attr, ANY_TASK, GUEST_CPU);
}

static void close_rivals(struct scene *scene)
{
	while (scene->open)
		close(scene->rivals[--scene->open]);
}

static void start_guest(struct scene *scene)
{
	const struct guest_pebs *guest = &scene->state->guest;

	scene->vm = vm_create(1);
	guest_pebs_prepare(&scene->vm->vcpus[0], guest);
	vcpu_start_thread(&scene->vm->vcpus[0], guest_pebs_counters(guest));
	move_vcpu(scene, GUEST_CPU);
	usleep(WATCH_US / 3);
}

static void begin(struct scene *scene, const struct state *state)
{
	scene->state = state;
	open_rivals(scene);
	start_guest(scene);
}

static void end(struct scene *scene)
{
	close_rivals(scene);
	vcpu_stop_thread(&scene->vm->vcpus[0]);
	vm_destroy(scene->vm);
}

/* The buffer can be emptied only while the vCPU waits for our CPU. */
static bool samples(struct scene *scene, int cpu)
{
	struct vcpu *vcpu = &scene->vm->vcpus[0];
	struct guest_records records;

	cpu_pin(cpu);
	guest_pebs_discard(vcpu);
	usleep(WATCH_US);
	records = guest_pebs_records(vcpu, &scene->state->guest);
	cpu_pin(TRIAL_CPU);
	return records.good[2] && !records.bad;
}

/* And so does a newcomer, for which there is a fixed counter. */
static bool rivals_run_as_on_stock(struct scene *scene)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_INSTRUCTIONS);
	struct event_count before[MAX_RIVALS + 1], after;
	int count = scene->open + 1;
	bool ok = true;

	scene->rivals[count - 1] = event_open(&attr, ANY_TASK, GUEST_CPU);
	for (int i = 0; i < count; i++)
		ok &= event_read(scene->rivals[i], &before[i]);
	usleep(WATCH_US);
	for (int i = 0; i < count; i++) {
		ok &= event_read(scene->rivals[i], &after);
		ok &= after.running_ns - before[i].running_ns >=
		      (after.enabled_ns - before[i].enabled_ns) / (scene->state->rotate ? 4 : 1);
	}
	close(scene->rivals[count - 1]);
	return ok;
}

static void test_mode_and_module(const struct state *state)
{
	struct scene scene;

	begin(&scene, state);
	pebs_trial_set_mode("observe");
	usleep(WATCH_US / 3);
	ktap_result(rivals_run_as_on_stock(&scene), "%s: observe leaves the host be", state->name);
	pebs_trial_set_mode("dedicate");
	usleep(WATCH_US);

	pmuext_unload();
	usleep(WATCH_US / 3);
	ktap_result(rivals_run_as_on_stock(&scene), "so does rmmod");
	close_rivals(&scene);
	pmuext_load("intel_pt=0 freeze_smi=0");
	ktap_result(samples(&scene, GUEST_CPU), "it samples once the module is back");
	end(&scene);
}

static void test_moves(const struct state *state)
{
	struct scene scene;

	begin(&scene, state);
	move_vcpu(&scene, TRIAL_CPU);
	ktap_result(samples(&scene, TRIAL_CPU), "%s: it samples on another CPU", state->name);

	move_vcpu(&scene, GUEST_CPU);
	usleep(WATCH_US / 3);
	cpu_set_online(GUEST_CPU, false);
	ktap_result(samples(&scene, TRIAL_CPU), "and after its own has gone offline");
	cpu_set_online(GUEST_CPU, true);
	close_rivals(&scene);
	move_vcpu(&scene, GUEST_CPU);
	ktap_result(samples(&scene, GUEST_CPU), "and there again, once it is back");
	end(&scene);
}

static void test_kill(const struct state *state)
{
	struct scene scene = { .state = state };
	int status;

	open_rivals(&scene);
	if (!fork()) {
		start_guest(&scene);
		raise(SIGKILL);
	}
	wait(&status);
	usleep(WATCH_US / 3);
	ktap_result(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL &&
		    rivals_run_as_on_stock(&scene), "%s: it can be killed", state->name);
	close_rivals(&scene);
}

static void test_loads(int count)
{
	int sampled = 0;
	struct scene scene;

	begin(&scene, &states[1]);
	for (int i = 0; i < count; i++) {
		pmuext_unload();
		pmuext_load_feature("pebs_guest");
		sampled += samples(&scene, GUEST_CPU);
	}
	ktap_result(sampled == count, "%s samples after %d of %d loads", scene.state->name, sampled,
		    count);
	end(&scene);
}

int main(int argc, char **argv)
{
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");

	if (argc > 1) {
		test_loads(atoi(argv[1]));
		ktap_finish();
	}
	for (size_t i = 0; i < sizeof(states) / sizeof(*states); i++) {
		test_mode_and_module(&states[i]);
		test_moves(&states[i]);
		test_kill(&states[i]);
	}
	ktap_finish();
}
