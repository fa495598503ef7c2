// SPDX-License-Identifier: GPL-2.0
/* What pmuext adds to a VM exit and to a host context switch. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "bench.h"
#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "module.h"
#include "pebs_trial.h"

#define CROWD	16

/* Counter 0, so that PEBS works on the stock kernel too. */
static const struct guest_pebs with_pebs = { .events[0] = EVENT_BRANCHES };
static const struct guest_pebs without_pebs;

struct costs {
	double exit_without_pebs;
	double exit_with_pebs;
	double switch_alone;
	double switch_with_vcpu;
	double switch_with_denied_vcpu;
	double switch_with_host_pebs;
	double crowded_switch;
	double crowded_switch_with_host_pebs;
	double crowded_exit;
};

struct partner {
	sem_t ready;
	atomic_bool stop;
};

static unsigned int count_records(const struct vcpu *vcpu)
{
	return guest_pebs_records(vcpu, &with_pebs).good[0];
}

static void take_exits(void *vcpu, unsigned int times)
{
	vcpu_call(vcpu, guest_exits, times, 0);
}

static double measure_exit(const struct guest_pebs *pebs)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	double cost;

	guest_pebs_start(vcpu, pebs);
	guest_pebs_run(vcpu, 1);
	if (pebs == &with_pebs && !count_records(vcpu))
		ktap_bail("the guest is not sampling");
	cost = bench_instructions(take_exits, vcpu);
	vm_destroy(vm);
	return cost;
}

/* Each thread has its own, so perf must really switch them. */
static void open_task_counters(int fd[2])
{
	struct perf_event_attr instructions = event_attr_raw(EVENT_INSTRUCTIONS);
	struct perf_event_attr branches = event_attr_raw(EVENT_BRANCHES);

	fd[0] = event_open(&instructions, THIS_TASK, ANY_CPU);
	fd[1] = event_open(&branches, THIS_TASK, ANY_CPU);
}

static void close_task_counters(int fd[2])
{
	close(fd[0]);
	close(fd[1]);
}

static void *yield_back(void *arg)
{
	struct partner *partner = arg;
	int fd[2];

	open_task_counters(fd);
	cpu_take_priority();
	sem_post(&partner->ready);
	while (!partner->stop)
		sched_yield();
	close_task_counters(fd);
	return NULL;
}

static void yield_to_partner(void *unused __attribute__((__unused__)),
			     unsigned int times)
{
	while (times--)
		sched_yield();
}

/*
 * The caller and a thread with counters have one real-time priority, so they
 * take turns at each sched_yield().
 */
static double measure_switch(void)
{
	struct partner partner = {};
	pthread_t thread;
	double round_trip;

	sem_init(&partner.ready, 0, 0);
	errno = pthread_create(&thread, NULL, yield_back, &partner);
	if (errno)
		ktap_bail("starting a thread: %m");
	sem_wait(&partner.ready);

	round_trip = bench_instructions(yield_to_partner, NULL);

	partner.stop = true;
	pthread_join(thread, NULL);
	sem_destroy(&partner.ready);
	return round_trip / 2;
}

static double measure_switch_alone(void)
{
	double cost;
	int fd[2];

	open_task_counters(fd);
	cost = measure_switch();
	close_task_counters(fd);
	return cost;
}

static void require_sampling(struct vcpu *vcpu, bool expected)
{
	guest_pebs_discard(vcpu);
	guest_pebs_run(vcpu, 1);
	if (!!count_records(vcpu) != expected)
		ktap_bail("the guest is %ssampling", expected ? "not " : "");
}

/*
 * The caller becomes the vCPU's thread, so each switch moves the guest's event
 * in or out.  It stays out of the guest meanwhile: the cost of an entry would
 * only dilute the ratio.
 */
static double measure_switch_with_vcpu(enum host_load load, bool sampling)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	struct host_events host;
	double cost;

	host_events_open(&host, load);
	guest_pebs_start(vcpu, &with_pebs);
	require_sampling(vcpu, sampling);
	cost = measure_switch();
	require_sampling(vcpu, sampling);
	host_events_close(&host);
	vm_destroy(vm);
	return cost;
}

/* The other VMs' vCPUs share our CPU, and so wait while we measure. */
static void measure_in_a_crowd(struct costs *costs)
{
	struct vm *vms[CROWD];
	int fd = -1;

	for (int i = 0; i < CROWD; i++) {
		vms[i] = vm_create(1);
		guest_pebs_prepare(&vms[i]->vcpus[0], &with_pebs);
		vcpu_start_thread(&vms[i]->vcpus[0], guest_pebs_counters(&with_pebs));
	}

	costs->crowded_switch = measure_switch_with_vcpu(HOST_IDLE, true);
	costs->crowded_switch_with_host_pebs = measure_switch_with_vcpu(HOST_PRECISE, false);
	if (module_is_loaded("pmuext"))
		fd = pebs_trial_open("wanted_ns", ANY_TASK, TRIAL_CPU);
	costs->crowded_exit = measure_exit(&with_pebs);
	close(fd);

	for (int i = 0; i < CROWD; i++) {
		vcpu_stop_thread(&vms[i]->vcpus[0]);
		vm_destroy(vms[i]);
	}
}

static struct costs measure_all(void)
{
	struct costs costs;

	costs.switch_alone = measure_switch_alone();
	costs.exit_without_pebs = measure_exit(&without_pebs);
	costs.exit_with_pebs = measure_exit(&with_pebs);
	costs.switch_with_vcpu = measure_switch_with_vcpu(HOST_IDLE, true);
	costs.switch_with_denied_vcpu = measure_switch_with_vcpu(HOST_FOUR_LOADS,
								 false);
	costs.switch_with_host_pebs = measure_switch_with_vcpu(HOST_PRECISE, false);
	measure_in_a_crowd(&costs);
	return costs;
}

static void report_exit(const char *what, const char *condition, double stock,
			const struct guest_pebs *pebs)
{
	char description[96];

	snprintf(description, sizeof(description), "VM exit and re-entry, %s, %s", what, condition);
	bench_report(description, stock, measure_exit(pebs), "<=1.15x");
}

static void report_with_event_open(const struct costs *stock, const char *alias,
				   const char *condition)
{
	int fd = pebs_trial_open(alias, ANY_TASK, TRIAL_CPU);

	report_exit("no PEBS", condition, stock->exit_without_pebs, &without_pebs);
	report_exit("PEBS on", condition, stock->exit_with_pebs, &with_pebs);
	close(fd);
}

int main(void)
{
	struct costs stock, loaded;

	if (!machine_present())
		ktap_skip_all("needs the emulated machine's instruction count");
	pebs_trial_setup();
	/*
	 * On some kernels, the first PEBS event that a CPU sees leaves one more
	 * MSR to switch at every later VM entry.  Both sides must pay for that.
	 */
	measure_exit(&with_pebs);

	stock = measure_all();
	pmuext_load_feature("pebs_guest");
	loaded = measure_all();

	bench_report("VM exit and re-entry, no PEBS", stock.exit_without_pebs,
		     loaded.exit_without_pebs, "<=1.01x");
	bench_report("VM exit and re-entry, PEBS on", stock.exit_with_pebs,
		     loaded.exit_with_pebs, "<=1.01x");
	report_with_event_open(&stock, "wanted", "pebs_guest event open");
	report_with_event_open(&stock, "wanted_ns", "timed");
	bench_report("context switch with per-task counters, no VM",
		     stock.switch_alone, loaded.switch_alone, "<=1.01x");
	bench_report("context switch with a sampling vCPU",
		     stock.switch_with_vcpu, loaded.switch_with_vcpu, "<=1.10x");
	bench_report("context switch with a vCPU that is denied its counter",
		     stock.switch_with_denied_vcpu, loaded.switch_with_denied_vcpu,
		     "<=1.10x");
	bench_report("context switch with a vCPU beside a precise host event",
		     stock.switch_with_host_pebs, loaded.switch_with_host_pebs,
		     "<=1.10x");
	bench_report("context switch with a sampling vCPU, 16 more VMs",
		     stock.crowded_switch, loaded.crowded_switch, "<=1.10x");
	bench_report("context switch beside a precise host event, 16 more VMs",
		     stock.crowded_switch_with_host_pebs, loaded.crowded_switch_with_host_pebs,
		     "<=1.10x");
	bench_report("VM exit and re-entry, PEBS on, timed, 16 more VMs",
		     stock.crowded_exit, loaded.crowded_exit, "<=1.15x");
	return 0;
}
