// SPDX-License-Identifier: GPL-2.0
/* The pebs_guest PMU accounts for each PEBS counter at each VM entry. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "module.h"
#include "pebs_trial.h"
#include "slowdown.h"

#define EXITS		50
#define RECORDS		3
#define TIMED_ROUNDS	40000
#define NS_PER_TICK	5
/* Twice what ordinary threads get each second beside a real-time one. */
#define FAIR_SHARE_US	100000
#define OTHER_CPU	(TRIAL_CPU + 1)

enum {
	WANTED,
	/* The outcomes, which together make up WANTED. */
	ACTIVE,
	CROSS_MAPPED,
	HOST_PEBS,
	UNSCHEDULED,
	NO_EVENT,
	UNSUPPORTED,
	NR_EVENTS
};

static const char *const aliases[NR_EVENTS] = {
	[WANTED] = "wanted",
	[ACTIVE] = "active",
	[CROSS_MAPPED] = "lost_cross_mapped",
	[HOST_PEBS] = "lost_host_pebs",
	[UNSCHEDULED] = "lost_unscheduled",
	[NO_EVENT] = "lost_no_event",
	[UNSUPPORTED] = "lost_unsupported",
};

/* All of the PMU's events, on one CPU or one task. */
struct meter {
	int fd[NR_EVENTS];
	uint64_t total[NR_EVENTS];
	uint64_t count[NR_EVENTS];	/* between the last two reads */
};

struct scenario {
	const char *name;
	const char *mode;
	struct guest_pebs guest;
	enum host_load host;
	/* An event that the VMM forbids. */
	uint16_t denied;
	/* How many of the guest's counters should meet each outcome. */
	unsigned int counters[NR_EVENTS];
};

static const struct scenario scenarios[] = {
	{
		"a guest without PEBS", "dedicate",
		.counters = {},
	}, {
		"a counter that perf happens to choose", "observe",
		.guest.events[0] = EVENT_BRANCHES,
		.counters[ACTIVE] = 1,
	}, {
		"a counter that perf would not choose", "observe",
		.guest.events[2] = EVENT_BRANCHES,
		.counters[CROSS_MAPPED] = 1,
	}, {
		"a counter that perf would not choose", "dedicate",
		.guest.events[2] = EVENT_BRANCHES,
		.counters[ACTIVE] = 1,
	}, {
		"one counter of each kind", "observe",
		.guest.events = { [0] = EVENT_LOADS, [5] = EVENT_BRANCHES },
		.counters = { [ACTIVE] = 1, [CROSS_MAPPED] = 1 },
	}, {
		"one counter of each kind", "dedicate",
		.guest.events = { [0] = EVENT_LOADS, [5] = EVENT_BRANCHES },
		.counters[ACTIVE] = 2,
	}, {
		"a counter that pinned host events need", "dedicate",
		.guest.events[2] = EVENT_BRANCHES, .host = HOST_FOUR_LOADS,
		.counters[CROSS_MAPPED] = 1,
	}, {
		"a precise host event", "dedicate",
		.guest.events[1] = EVENT_BRANCHES, .host = HOST_PRECISE,
		.counters[HOST_PEBS] = 1,
	}, {
		"pinned host events on all that can count the event", "dedicate",
		.guest.events[0] = EVENT_LOADS, .host = HOST_FOUR_LOADS,
		.counters[UNSCHEDULED] = 1,
	}, {
		"no counter left for the event", "dedicate",
		.guest.events[0] = EVENT_LOADS, .host = HOST_EIGHT_EVENTS,
		.counters[UNSCHEDULED] = 1,
	}, {
		"one event of two filtered out", "dedicate",
		.guest.events = { [1] = EVENT_LOADS, [5] = EVENT_BRANCHES },
		.denied = EVENT_LOADS,
		.counters = { [ACTIVE] = 1, [NO_EVENT] = 1 },
	}, {
		"a counter that cannot count the event", "dedicate",
		.guest.events[5] = EVENT_LOADS,
		.counters[UNSUPPORTED] = 1,
	},
};

static void meter_open(struct meter *meter, const char *suffix, pid_t task, int cpu)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		char alias[32];

		snprintf(alias, sizeof(alias), "%s%s", aliases[i], suffix);
		meter->fd[i] = pebs_trial_open(alias, task, cpu);
		meter->total[i] = 0;
	}
}

static void meter_close(struct meter *meter)
{
	for (int i = 0; i < NR_EVENTS; i++)
		close(meter->fd[i]);
}

/* No guest may run meanwhile, or the counts will not be of one moment. */
static void meter_read(struct meter *meter)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		meter->count[i] = event_value(meter->fd[i]) - meter->total[i];
		meter->total[i] += meter->count[i];
	}
}

/* Did each of @entries VM entries give @counters of each outcome? */
static bool meter_shows(const struct meter *meter, const char *name,
			uint64_t entries, const unsigned int counters[NR_EVENTS])
{
	uint64_t expected[NR_EVENTS] = {};
	bool ok = true;

	for (int i = ACTIVE; i < NR_EVENTS; i++) {
		expected[i] = entries * counters[i];
		expected[WANTED] += expected[i];
	}
	for (int i = 0; i < NR_EVENTS; i++) {
		if (meter->count[i] == expected[i])
			continue;
		ktap_diag("%s: %s is %lu, expected %lu", name, aliases[i],
			  meter->count[i], expected[i]);
		ok = false;
	}
	return ok;
}

/* Did as many counters get their records as the PMU called active? */
static bool records_agree(const struct vcpu *vcpu, const struct scenario *s)
{
	struct guest_records records = guest_pebs_records(vcpu, &s->guest);
	unsigned int working = 0;

	for (int i = 0; i < GUEST_COUNTERS; i++)
		working += records.good[i] == RECORDS;
	if (working == s->counters[ACTIVE] && !records.bad)
		return true;
	ktap_diag("%u counters got their records", working);
	return false;
}

/* A stay in the guest includes a few hundred instructions of KVM's. */
static bool times_agree(struct vcpu *vcpu, const struct scenario *s, struct meter *time)
{
	uint64_t ticks = machine_get("guest.ref_cycles", TRIAL_CPU), sum = 0;
	bool ok = true;

	meter_read(time);
	vcpu_call(vcpu, guest_workload, TIMED_ROUNDS, 0);
	ticks = machine_get("guest.ref_cycles", TRIAL_CPU) - ticks;
	meter_read(time);

	for (int i = ACTIVE; i < NR_EVENTS; i++) {
		long expected = ticks * NS_PER_TICK * s->counters[i];

		sum += time->count[i];
		if (labs((long)time->count[i] - expected) <= expected * slowdown() / 100)
			continue;
		ktap_diag("%s_ns is %lu, expected %ld", aliases[i], time->count[i], expected);
		ok = false;
	}
	return ok && sum == time->count[WANTED];
}

static void test_scenario(const struct scenario *s, struct meter *cpu,
			  struct meter *task, struct meter *time)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	struct host_events host;
	uint64_t entries;
	bool ok;

	pebs_trial_set_mode(s->mode);
	if (s->denied)
		vm_deny_event(vm, s->denied);
	host_events_open(&host, s->host);
	guest_pebs_start(vcpu, &s->guest);

	meter_read(cpu);
	meter_read(task);
	entries = machine_get("vm.exits", TRIAL_CPU);
	guest_pebs_run(vcpu, RECORDS);
	vcpu_call(vcpu, guest_exits, EXITS, 0);
	entries = machine_get("vm.exits", TRIAL_CPU) - entries;
	meter_read(cpu);
	meter_read(task);

	ok = entries > EXITS;
	ok &= meter_shows(cpu, "CPU", entries, s->counters);
	ok &= meter_shows(task, "task", entries, s->counters);
	ok &= records_agree(vcpu, s);
	ktap_result(ok, "%s: %s", s->mode, s->name);
	ktap_result(times_agree(vcpu, s, time), "and its time, within %d%%", slowdown());
	host_events_close(&host);
	vm_destroy(vm);
}

/* This thread's VM has PEBS, and another thread's on the same CPU loses it. */
static void test_two_vms(struct meter *cpu, struct meter *task)
{
	const struct guest_pebs lucky = { .events[0] = EVENT_BRANCHES };
	const struct guest_pebs unlucky = { .events[2] = EVENT_BRANCHES };
	const unsigned int active[NR_EVENTS] = { [ACTIVE] = 1 };
	const unsigned int lost[NR_EVENTS] = { [CROSS_MAPPED] = 1 };
	struct vm *ours = vm_create(1), *theirs = vm_create(1);
	uint64_t start, our_entries, their_entries;
	struct meter other;

	pebs_trial_set_mode("observe");
	guest_pebs_start(&ours->vcpus[0], &lucky);
	guest_pebs_prepare(&theirs->vcpus[0], &unlucky);
	vcpu_start_thread(&theirs->vcpus[0], guest_pebs_counters(&unlucky));
	meter_open(&other, "", theirs->vcpus[0].tid, ANY_CPU);
	/* Or the scheduler may give the other thread its due in the middle of our reads. */
	usleep(FAIR_SHARE_US);

	meter_read(cpu);
	meter_read(task);
	meter_read(&other);
	start = machine_get("vm.exits", TRIAL_CPU);
	vcpu_call(&ours->vcpus[0], guest_exits, EXITS, 0);
	our_entries = machine_get("vm.exits", TRIAL_CPU) - start;
	usleep(20000);
	their_entries = machine_get("vm.exits", TRIAL_CPU) - start - our_entries;
	meter_read(cpu);
	meter_read(task);
	meter_read(&other);

	ktap_result(meter_shows(task, "task", our_entries, active),
		    "two VMs: a task's events see only its own");
	ktap_result(their_entries && meter_shows(&other, "task", their_entries, lost),
		    "two VMs: events on another task see only that one's");
	ktap_result(cpu->count[ACTIVE] == our_entries &&
		    cpu->count[CROSS_MAPPED] == their_entries &&
		    cpu->count[WANTED] == our_entries + their_entries,
		    "two VMs: their CPU's events see both");

	meter_close(&other);
	vcpu_stop_thread(&theirs->vcpus[0]);
	vm_destroy(theirs);
	vm_destroy(ours);
}

int main(void)
{
	const unsigned int nothing[NR_EVENTS] = {};
	struct meter cpu, task, time, other_cpu;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine's count of VM exits");
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");
	meter_open(&cpu, "", ANY_TASK, TRIAL_CPU);
	meter_open(&task, "", THIS_TASK, ANY_CPU);
	meter_open(&time, "_ns", THIS_TASK, ANY_CPU);
	meter_open(&other_cpu, "", ANY_TASK, OTHER_CPU);

	for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++)
		test_scenario(&scenarios[i], &cpu, &task, &time);
	test_two_vms(&cpu, &task);

	meter_read(&other_cpu);
	ktap_result(meter_shows(&other_cpu, "other CPU", 0, nothing),
		    "a CPU that ran no guest counts nothing");

	meter_close(&other_cpu);
	meter_close(&time);
	meter_close(&task);
	meter_close(&cpu);
	ktap_finish();
}
