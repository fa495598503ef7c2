// SPDX-License-Identifier: GPL-2.0
/*
 * The module asks KVM to reprogram a guest's counters at intervals, and KVM enters no guest
 * while it has a request.  The guest must run even if serving one outlasts the interval.
 */
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"
#include "slowdown.h"

/* perf walks over these whenever it schedules the thread's events. */
#define IDLE_EVENTS	4000
#define WORK_RECORDS	200
#define INTERRUPT_US	10000
#define LIMIT_S		1

/* Left to itself, perf puts each of these one counter too low. */
static const struct guest_pebs guest = { .events = { [1 ... 7] = EVENT_BRANCHES } };

static void open_idle_events(void)
{
	const struct rlimit files = { 2 * IDLE_EVENTS, 2 * IDLE_EVENTS };
	struct perf_event_attr attr = event_attr_raw(EVENT_BRANCHES);

	if (setrlimit(RLIMIT_NOFILE, &files))
		ktap_bail("setrlimit: %m");
	attr.disabled = 1;
	for (int i = 0; i < IDLE_EVENTS / slowdown(); i++)
		event_open(&attr, THIS_TASK, ANY_CPU);
}

/* The timer asks for as long as the last VM entry found the events out of place. */
static void dedicate(void)
{
	pebs_trial_set_mode("dedicate");
}

/* The worker asks for as long as the events fail. */
static void leave_no_counter(void)
{
	struct host_events host;

	dedicate();
	host_events_open(&host, HOST_EIGHT_EVENTS);
}

static void *interrupt(void *unused)
{
	while (!usleep(INTERRUPT_US))
		;
	return NULL;
}

/* KVM makes a request of its own whenever the vCPU's thread gets the CPU back. */
static void preempt_too(void)
{
	struct sched_param priority = { sched_get_priority_max(SCHED_FIFO) };
	pthread_t rival;

	if (pthread_create(&rival, NULL, interrupt, NULL) ||
	    pthread_setschedparam(rival, SCHED_FIFO, &priority))
		ktap_bail("cannot start a rival thread");
	leave_no_counter();
}

static void run_guest(void (*provoke)(void))
{
	struct vm *vm = vm_create(1);

	pebs_trial_set_mode("observe");
	guest_pebs_start(&vm->vcpus[0], &guest);
	open_idle_events();
	provoke();
	alarm(LIMIT_S * slowdown());
	guest_pebs_run(&vm->vcpus[0], WORK_RECORDS);
	alarm(0);
}

static void test_progress(void (*provoke)(void), const char *when)
{
	int status;

	fflush(stdout);
	if (!fork()) {
		run_guest(provoke);
		_exit(0);
	}
	wait(&status);
	if (!ktap_result(!status, "a guest that is slow to reprogram runs %s", when))
		ktap_diag("its process ended with status %#x", status);
}

int main(void)
{
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");
	test_progress(dedicate, "after its events have been moved");
	test_progress(leave_no_counter, "while its events keep failing");
	test_progress(preempt_too, "while it is also preempted");
	ktap_finish();
}
