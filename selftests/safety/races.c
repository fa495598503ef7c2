// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads act on one trace at the same moment, in every pairing and with several
 * head starts.  Then the last close of each event races with rmmod.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "leaks.h"
#include "loop.h"
#include "machine.h"
#include "module.h"
#include "our_events.h"
#include "pt_config.h"
#include "pt_trace.h"

#define DATA_SIZE	(2 * PT_PAGE)
#define AUX_SIZE	(16 * PT_PAGE)
#define NR_ACTS		(sizeof(acts) / sizeof(*acts))

static int fd;
static pid_t tracee;
static void *data;
static atomic_uint ready, maps, filters;

static void map_and_unmap(void)
{
	void *aux = mmap(NULL, AUX_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, DATA_SIZE);

	if (aux == MAP_FAILED)
		return;
	maps++;
	usleep(200);
	munmap(aux, AUX_SIZE);
}

static void set_filter(void)
{
	filters += !pt_set_filter(fd, "filter 0/0x100000@races");
}

static void switch_off_and_on(void)
{
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void let_go(void)
{
	close(fd);
	munmap(data, DATA_SIZE);
}

static void kill_tracee(void)
{
	kill(tracee, SIGKILL);
}

static void (*const acts[])(void) = {
	map_and_unmap, set_filter, switch_off_and_on, let_go, kill_tracee,
};

static void meet(int cpu)
{
	cpu_pin(cpu);
	for (ready++; ready < 2; )
		;
}

static void *act_on_other_cpu(void *act)
{
	meet(1);
	((void (*)(void))act)();
	return NULL;
}

static void race(void (*here)(void), void (*there)(void), unsigned int delay)
{
	pthread_t rival;

	ready = 0;
	if (pthread_create(&rival, NULL, act_on_other_cpu, there))
		ktap_bail("cannot create a thread");
	meet(0);
	loop_run(1 + delay);
	here();
	pthread_join(rival, NULL);
}

static void start_trace(void)
{
	struct perf_event_attr attr = pt_attr(pt_our_pmu());
	struct perf_event_mmap_page *page;

	tracee = fork();
	while (!tracee) {
		loop_run(2000);
		usleep(5000);
	}

	attr.disabled = 0;
	attr.config1 = PT_LOSSLESS;
	fd = event_open(&attr, tracee, ANY_CPU);
	page = mmap(NULL, DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	page->aux_offset = DATA_SIZE;
	page->aux_size = AUX_SIZE;
	data = page;
}

static void test_pairs(void)
{
	static const unsigned int delays[] = { 0, 1000, 10000 };
	unsigned int rounds = 0;

	for (unsigned int pair = 0; pair < NR_ACTS * NR_ACTS; pair++) {
		for (int i = 0; i < 3; i++, rounds++) {
			start_trace();
			race(acts[pair / NR_ACTS], acts[pair % NR_ACTS], delays[i]);
			let_go();
			kill_tracee();
			waitpid(tracee, NULL, 0);
		}
	}
	ktap_result(maps && filters, "%u races, with %u maps and %u filters", rounds, maps, filters);
}

static void close_event(void)
{
	close(fd);
}

static void insist_on_unloading(void)
{
	while (pmuext_try_unload())
		;
}

static void test_last_close(void)
{
	for (int i = 0; our_events()[i].pmu; i++) {
		const struct our_event event = our_events()[i];

		fd = our_event_try_open(&event);
		race(close_event, insist_on_unloading, 10000);
		ktap_result(fd >= 0 && !module_is_loaded("pmuext"),
			    "%s: rmmod races with the last close", event.alias);
		pmuext_load("");
	}
}

int main(int argc, char **argv)
{
	if (!machine_present())
		ktap_skip_all("is for the emulated machine, where a crash costs nothing");

	pmuext_load("");
	if (__builtin_cpu_is("intel"))
		test_pairs();
	test_last_close();
	leaks_check();
	ktap_finish();
}
