// SPDX-License-Identifier: GPL-2.0
/*
 * guest_vm CPU KIND [ARGUMENT]...: a VM for pmuext guests to find, with the host
 * events that get in its way.  The arguments are only there to be seen in /proc.
 *
 * It says "running" when it is ready.  At SIGTERM it gives the records that its
 * guest got from counter 0, and those that were due, and exits.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "guest_pebs.h"
#include "host_events.h"

#define PAUSE_US	10000
#define NAP_US		1000
/* A busy guest runs for about a millisecond at a time. */
#define BUSY_RECORDS	20
#define CROWD_THREADS	300
#define CROWD_STACK	0x10000

struct kind {
	const char *name;
	void (*run)(void);
	struct guest_pebs guest;
	enum host_load pinned;
	unsigned int flexible_loads;
	uint16_t denied;
	/* Beside the one that runs. */
	unsigned int idle_vcpus;
	bool busy;
};

static const struct kind *kind;
static struct vm *vm;
static volatile sig_atomic_t terminated;

static void announce(void)
{
	puts("running");
	fflush(stdout);
}

static void on_sigterm(int number)
{
	terminated = true;
}

static void create_vm(void)
{
	vm = vm_create(1 + kind->idle_vcpus);
	if (kind->denied)
		vm_deny_event(vm, kind->denied);
}

static void *sample(void *unused)
{
	unsigned int records = kind->busy ? BUSY_RECORDS : 1;
	unsigned long got = 0, iterations = 0;
	struct vcpu *vcpu = &vm->vcpus[0];

	signal(SIGTERM, on_sigterm);
	guest_pebs_start(vcpu, &kind->guest);
	announce();
	while (!terminated) {
		vcpu_call(vcpu, guest_workload, records * GUEST_PEBS_PERIOD, 0);
		iterations += records * GUEST_PEBS_PERIOD;
		got += guest_pebs_records(vcpu, &kind->guest).good[0];
		guest_pebs_discard(vcpu);
		if (!kind->busy)
			usleep(PAUSE_US);
	}
	printf("%lu %lu\n", got, iterations / GUEST_PEBS_PERIOD);
	exit(EXIT_SUCCESS);
}

static void *rest(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void start_thread(void *(*routine)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, CROWD_STACK);
	if (pthread_create(&thread, &attr, routine, NULL))
		errx(EXIT_FAILURE, "cannot start a thread");
}

static void await_sigusr1(void)
{
	sigset_t go;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	announce();
	sigwaitinfo(&go, NULL);
}

static void run_plain(void)
{
	create_vm();
	sample(NULL);
}

static void run_empty(void)
{
	if (ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0) < 0)
		err(EXIT_FAILURE, "cannot create a VM");
	announce();
	rest(NULL);
}

static void run_duplicated(void)
{
	create_vm();
	if (dup(vm->vcpus[0].fd) < 0)
		err(EXIT_FAILURE, "dup");
	sample(NULL);
}

static void run_late(void)
{
	create_vm();
	await_sigusr1();
	start_thread(sample);
	rest(NULL);
}

static void run_crowd(void)
{
	create_vm();
	for (int i = 0; i < CROWD_THREADS; i++)
		start_thread(rest);
	start_thread(sample);
	rest(NULL);
}

static void *nap(void *unused)
{
	pthread_detach(pthread_self());
	usleep(NAP_US);
	return NULL;
}

/* Some thread is born, and some thread ends, whenever the command opens its events. */
static void run_restless(void)
{
	create_vm();
	start_thread(sample);
	for (;;) {
		start_thread(nap);
		usleep(NAP_US / 2);
	}
}

/* The parent's VM never runs. */
static void run_parent(void)
{
	create_vm();
	await_sigusr1();
	if (fork())
		rest(NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	run_plain();
}

/* On Ice Lake, loads can use only counters 0 to 3. */
static const struct kind kinds[] = {
	{ "empty", run_empty },
	{ "no_pebs", run_duplicated, .idle_vcpus = 2 },
	{ "working", run_plain, .guest.events[2] = EVENT_BRANCHES },
	{ "late", run_late, .guest.events[2] = EVENT_BRANCHES },
	{ "crowd", run_crowd, .guest.events[2] = EVENT_BRANCHES },
	{ "restless", run_restless, .guest.events[2] = EVENT_BRANCHES },
	{ "parent", run_parent, .guest.events[2] = EVENT_BRANCHES },
	{ "precise", run_plain, .guest.events[1] = EVENT_BRANCHES, .pinned = HOST_PRECISE },
	{ "pinned", run_plain, .guest.events[2] = EVENT_BRANCHES, .pinned = HOST_FOUR_LOADS },
	{ "no_counter", run_plain, .guest.events[0] = EVENT_LOADS, .pinned = HOST_EIGHT_EVENTS },
	{ "turns", run_plain, .guest.events[0] = EVENT_BRANCHES, .flexible_loads = 4, .busy = true },
	{ "not_allowed", run_plain, .guest.events[5] = EVENT_LOADS },
	{ "filtered", run_plain, .guest.events = { [1] = EVENT_LOADS, [5] = EVENT_BRANCHES },
	  .denied = EVENT_LOADS },
};

int main(int argc, char **argv)
{
	struct perf_event_attr loads = event_attr_raw(EVENT_LOADS);
	struct host_events host;

	for (size_t i = 0; argc > 2 && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(argv[2], kinds[i].name))
			kind = &kinds[i];
	if (!kind)
		errx(EXIT_FAILURE, "usage: guest_vm CPU KIND [ARGUMENT]...");

	cpu_pin(atoi(argv[1]));
	host_events_open(&host, kind->pinned);
	for (unsigned int i = 0; i < kind->flexible_loads; i++)
		event_open(&loads, ANY_TASK, sched_getcpu());
	kind->run();
}
