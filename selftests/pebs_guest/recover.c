// SPDX-License-Identifier: GPL-2.0
/* How a guest that has lost its counter gets it back. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

/* Twice the time within which the module promises to retry. */
#define SETTLE_NS	8000000
#define REVIVAL_NS	48000000

static const struct guest_pebs on_0 = { .events[0] = EVENT_BRANCHES };
static const struct guest_pebs on_2 = { .events[2] = EVENT_BRANCHES };
static const struct guest_pebs loads = { .events[2] = EVENT_LOADS };

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Sleeping would reschedule the events, which hides a missing retry. */
static void settle(uint64_t ns)
{
	uint64_t start = now_ns();

	while (now_ns() - start < ns)
		;
}

static void expect(struct vm *vm, const struct guest_pebs *pebs,
		   unsigned int expected, const char *when)
{
	int counter = __builtin_ctzll(guest_pebs_counters(pebs));
	struct vcpu *vcpu = &vm->vcpus[0];
	struct guest_records records;

	guest_pebs_discard(vcpu);
	guest_pebs_run(vcpu, TRIAL_RECORDS);
	records = guest_pebs_records(vcpu, pebs);
	if (!ktap_result(records.good[counter] == expected && !records.bad,
			 "%s: %u records", when, expected))
		ktap_diag("%u good, %u bad", records.good[counter], records.bad);
}

static struct vm *start_guest(const struct guest_pebs *pebs)
{
	struct vm *vm = vm_create(1);

	guest_pebs_start(&vm->vcpus[0], pebs);
	return vm;
}

static void test_load(void)
{
	struct vm *vm = start_guest(&on_2);

	expect(vm, &on_2, 0, "before insmod");
	pmuext_load_feature("pebs_guest");
	expect(vm, &on_2, TRIAL_RECORDS, "after insmod");
	vm_destroy(vm);
}

static void test_mode_change(void)
{
	struct vm *vm;

	pebs_trial_set_mode("observe");
	vm = start_guest(&on_2);
	expect(vm, &on_2, 0, "in observe mode");
	pebs_trial_set_mode("dedicate");
	expect(vm, &on_2, TRIAL_RECORDS, "after the change to dedicate");
	vm_destroy(vm);
}

static void test_obstacle_ends(enum host_load load)
{
	struct host_events host;
	struct vm *vm;

	host_events_open(&host, load);
	vm = start_guest(&on_2);
	expect(vm, &on_2, 0, host_load_name(load));
	/* The retry lapses while the vCPU sleeps, and must resume with it. */
	usleep(SETTLE_NS / 1000);
	host_events_close(&host);
	settle(SETTLE_NS);
	expect(vm, &on_2, TRIAL_RECORDS, "once the host has stopped");
	vm_destroy(vm);
}

static void run_for(struct vm *vm, uint64_t ns)
{
	uint64_t start = now_ns();

	while (now_ns() - start < ns) {
		vcpu_call(&vm->vcpus[0], guest_workload, GUEST_PEBS_PERIOD, 0);
		usleep(1000);
	}
}

static void expect_revival(struct vm *vm, const char *when)
{
	run_for(vm, REVIVAL_NS);
	guest_pebs_discard(&vm->vcpus[0]);
	guest_pebs_run(&vm->vcpus[0], TRIAL_RECORDS);
	ktap_result(guest_pebs_records(&vm->vcpus[0], &loads).good[2] >= TRIAL_RECORDS,
		    "%s, the guest's event revives by itself", when);
}

/* The host's events come last, and need every counter that can count the guest's. */
static void test_younger_pinned_events(bool observe_later)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_LOADS);
	struct vm *vm = start_guest(&loads);
	struct event_count count;
	bool counting = true;
	int fds[4];

	attr.pinned = 1;
	for (int i = 0; i < 4; i++)
		fds[i] = event_open(&attr, THIS_TASK, ANY_CPU);
	expect(vm, &loads, 0, "four pinned events of the vCPU's thread");
	if (observe_later)
		pebs_trial_set_mode("observe");
	run_for(vm, SETTLE_NS);
	for (int i = 0; i < 4; i++) {
		counting &= event_read(fds[i], &count) && count.running_ns == count.enabled_ns;
		close(fds[i]);
	}
	ktap_result(counting, "they have won at once%s",
		    observe_later ? ", and keep their counters in observe mode" : "");
	if (observe_later)
		pebs_trial_set_mode("dedicate");
	expect_revival(vm, "once they have ended");
	vm_destroy(vm);
}

/* Pinned events have all that can count the guest's event, and a group needs the rest. */
static void test_hopeless_guest(void)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_BRANCHES);
	struct event_count count;
	struct host_events host;
	struct vm *vm;
	int fds[4];

	host_events_open(&host, HOST_FOUR_LOADS);
	for (int i = 0; i < 4; i++)
		fds[i] = event_try_open_in(&attr, ANY_TASK, TRIAL_CPU, i ? fds[0] : NO_GROUP, 0);
	vm = start_guest(&loads);
	run_for(vm, REVIVAL_NS);
	ktap_result(event_read(fds[3], &count) && count.running_ns >= count.enabled_ns * 0.99,
		    "a guest that cannot have its counter takes none from a flexible group");

	for (int i = 3; i >= 0; i--)
		close(fds[i]);
	host_events_close(&host);
	expect_revival(vm, "once the host has stopped");
	vm_destroy(vm);
}

/* With no counter at all, perf puts KVM's event in its error state. */
static void test_error_state(void)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_INSTRUCTIONS);
	struct event_count younger;
	struct host_events host;
	struct vm *vm;
	int fd;

	host_events_open(&host, HOST_EIGHT_EVENTS);
	host_events_mark(&host);
	vm = start_guest(&loads);
	attr.pinned = 1;
	fd = event_open(&attr, THIS_TASK, ANY_CPU);
	run_for(vm, REVIVAL_NS);
	expect(vm, &loads, 0, "with no counter at all");
	ktap_result(host_events_check(&host, 1) && event_read(fd, &younger) &&
		    younger.running_ns == younger.enabled_ns,
		    "the attempts to revive it harm no pinned event, older or younger");
	close(fd);

	host_events_close(&host);
	expect_revival(vm, "once the host has stopped");
	vm_destroy(vm);
}

/*
 * The guest's counter 1 runs on physical counter 0, and is then filtered out.
 * KVM goes on counting that as a conflict with the guest's counter 0.
 */
static void test_stale_sibling(const char *mode, unsigned int records)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	char when[64];

	pebs_trial_set_mode(mode);
	guest_pebs_prepare(vcpu, &on_0);
	vcpu_wrmsr(vcpu, MSR_EVTSEL0 + 1, EVTSEL_COUNT | EVENT_LOADS);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 0x2);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 0);
	vm_deny_event(vm, EVENT_LOADS);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 0x3);
	snprintf(when, sizeof(when), "%s, beside a stale index", mode);
	expect(vm, &on_0, records, when);

	if (!records) {
		pebs_trial_set_mode("dedicate");
		expect(vm, &on_0, TRIAL_RECORDS, "the same guest, once dedicated");
	}
	vm_destroy(vm);
}

int main(void)
{
	pebs_trial_setup();
	test_load();
	test_mode_change();
	test_obstacle_ends(HOST_PRECISE);
	test_obstacle_ends(HOST_FOUR_LOADS);
	test_younger_pinned_events(false);
	test_younger_pinned_events(true);
	test_hopeless_guest();
	test_error_state();
	test_stale_sibling("observe", 0);
	test_stale_sibling("dedicate", TRIAL_RECORDS);
	ktap_finish();
}
