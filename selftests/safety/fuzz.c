// SPDX-License-Identifier: GPL-2.0
/*
 * fuzz [-v] [-g] SEED CALLS: root and another user make at least that many random calls on
 * events, buffers and our files, side by side, while they fork, signal and replug around
 * them.  The judge is the kernel's log, and that the module then unloads.
 *
 *	-v	print each call before it is made
 *	-g	root also runs a guest, which needs a CPU on which KVM offers PEBS
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "fuzz.h"
#include "leaks.h"
#include "machine.h"
#include "module.h"
#include "sysfs.h"
#include "user.h"

#define MAX_ROUND_DRAWS	2000
/* Enough for even the rarest call to get through. */
#define LONG_RUN	20000
#define RELOAD_ROUNDS	10

static const char *const paranoid_levels[] = { "2", "-1", "1", "0" };
static const struct fuzz_call *lists[] = { fuzz_event_calls, fuzz_system_calls, NULL, NULL };

/* Returns the call at that point of the weights; past them all, leaves what is left. */
static const struct fuzz_call *call_at(unsigned int *point)
{
	for (const struct fuzz_call **list = lists; *list; list++) {
		for (const struct fuzz_call *call = *list; call->make; call++) {
			if (call->needs_root && geteuid())
				continue;
			if (*point < call->weight)
				return call;
			*point -= call->weight;
		}
	}
	return NULL;
}

static pid_t start_worker(uid_t user, int cpu, uint64_t first_seed, unsigned int draws)
{
	unsigned int total = -1;
	pid_t worker = fork();

	if (worker)
		return worker;

	cpu_pin(cpu);
	/* Or it could not trace its own children. */
	if (setresuid(user, user, user) || prctl(PR_SET_DUMPABLE, 1))
		ktap_bail("setresuid: %m");
	call_at(&total);
	total = ~total;

	for (unsigned int i = 0; i < draws; i++) {
		unsigned int point;

		fuzz_seed(first_seed + i);
		point = fuzz_below(total);
		call_at(&point)->make();
	}
	fuzz_end_children();
	_exit(0);
}

/* The workers end with their events open, and swap CPUs for the next round. */
static bool run_round(uint64_t seed, unsigned int round, unsigned int draws)
{
	uint64_t first_seed = (seed << 32) + round * MAX_ROUND_DRAWS;
	bool ok = true;
	int status;

	sysfs_write(paranoid_levels[round % FUZZ_COUNT(paranoid_levels)], PARANOID);
	start_worker(0, round % 2, first_seed, draws / 2);
	start_worker(NOBODY, !(round % 2), first_seed + draws / 2, draws - draws / 2);
	while (wait(&status) > 0) {
		if (status)
			ktap_diag("a worker of round %u ended with status %#x", round, status);
		ok &= !status;
	}
	return ok;
}

static bool unload(void)
{
	/* If this was left on, it holds the module. */
	sysfs_write("0", PMUEXT_SYSFS "/intel_pt/flight_recorder");
	return pmuext_unloads_soon();
}

/* On Skylake, KVM has to hear the module's offer once. */
static void load_first(void)
{
	char status[256];

	fuzz_load();
	sysfs_read(status, sizeof(status), PMUEXT_SYSFS "/pebs_guest/status");
	if (strstr(status, "reload kvm_intel")) {
		module_remove("kvm_intel");
		module_require("kvm_intel");
	}
}

/* Among the calls, the other worker's events mostly prevent this. */
static void reload(void)
{
	if (!unload())
		ktap_bail("the module is held after %lu calls", fuzz_tally->calls);
	fuzz_load();
	ktap_diag("reloaded after %lu calls", fuzz_tally->calls);
}

static void judge_tally(unsigned int calls)
{
	const struct fuzz_tally *tally = fuzz_tally;
	bool traced = tally->aux_maps && tally->aux_bytes && tally->filters;

	for (int i = 0; i < FUZZ_MAX_PMUS; i++)
		if (tally->pmus[i].ours)
			ktap_result(tally->pmus[i].opened && tally->pmus[i].refused,
				    "%s took %lu events and refused %lu", tally->pmus[i].name,
				    tally->pmus[i].opened, tally->pmus[i].refused);
	if (lists[2])
		ktap_result(tally->guest_writes, "a guest wrote %lu registers", tally->guest_writes);
	if (__builtin_cpu_is("intel"))
		ktap_result(traced, "%lu AUX maps, %lu reads of trace, %lu filters", tally->aux_maps,
			    tally->aux_bytes, tally->filters);
	ktap_result(tally->grouped && (tally->hotplugs || calls < LONG_RUN),
		    "%lu in groups, %lu files written, %lu hotplugs, %lu unloads among the calls",
		    tally->grouped, tally->files_written, tally->hotplugs, tally->unloads);
}

int main(int argc, char **argv)
{
	unsigned int calls, draws, round;
	bool workers_ended = true;
	uint64_t seed;
	int option;

	while ((option = getopt(argc, argv, "vg")) == 'v' || option == 'g') {
		fuzz_verbose |= option == 'v';
		if (option == 'g')
			lists[2] = fuzz_guest_calls;
	}
	if (option != -1 || argc - optind != 2)
		ktap_bail("usage: fuzz [-v] [-g] SEED CALLS");
	seed = strtoul(argv[optind], NULL, 0);
	calls = strtoul(argv[optind + 1], NULL, 0);
	if (!machine_present())
		ktap_skip_all("is for the emulated machine, where a crash costs nothing");

	fuzz_tally = mmap(NULL, sizeof(*fuzz_tally), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	load_first();
	fuzz_find_pmus();
	fuzz_find_files();

	/* Even a short run meets every level, and a reload. */
	draws = MIN(calls / FUZZ_COUNT(paranoid_levels) + 1, MAX_ROUND_DRAWS);
	for (round = 0; workers_ended && fuzz_tally->calls < calls; round++) {
		if (round % RELOAD_ROUNDS == 2)
			reload();
		workers_ended = run_round(seed, round, draws);
	}
	ktap_result(workers_ended, "%lu calls in %u rounds, from seed %lu", fuzz_tally->calls, round,
		    seed);
	judge_tally(calls);
	ktap_result(unload(), "the module unloads");
	leaks_check();
	ktap_finish();
}
