// SPDX-License-Identifier: GPL-2.0
/*
 * fuzz [-v] [-g] SEED CALLS: root and another user make that many random calls between
 * them, side by side.  The judge is the kernel's log, and that the module then unloads.
 *
 *	-v	print each call before it is made
 *	-g	root also runs a guest, which needs a CPU on which KVM offers PEBS
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "fuzz.h"
#include "leaks.h"
#include "machine.h"
#include "module.h"
#include "sysfs.h"

#define NOBODY		65534
#define ROUND_CALLS	2000
/* Enough for even the rarest call to get through. */
#define LONG_RUN	20000
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"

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

static pid_t start_worker(uid_t user, int cpu, uint64_t first_seed, unsigned int calls)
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

	for (unsigned int i = 0; i < calls; i++) {
		unsigned int point;

		fuzz_seed(first_seed + i);
		point = fuzz_below(total);
		call_at(&point)->make();
	}
	fuzz_end_children();
	_exit(0);
}

/* The workers end with their events open, and swap CPUs for the next round. */
static bool run_round(uint64_t seed, unsigned int round, unsigned int calls)
{
	static const char *const levels[] = { "2", "-1", "1", "0" };
	uint64_t first_seed = (seed << 32) + round * ROUND_CALLS;
	bool ok = true;
	int status;

	sysfs_write(levels[round % FUZZ_COUNT(levels)], PARANOID);
	start_worker(0, round % 2, first_seed, calls / 2);
	start_worker(NOBODY, !(round % 2), first_seed + calls / 2, calls - calls / 2);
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

static void load(void)
{
	pmuext_load("");
	fuzz_count(loads);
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
	unsigned int calls, round = 0;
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
	load();
	fuzz_find_pmus();
	fuzz_find_files();

	for (unsigned int done = 0; done < calls; done += ROUND_CALLS) {
		/* Among the calls, the other worker's events mostly prevent this. */
		if (done && done % LONG_RUN == 0) {
			if (!unload())
				ktap_bail("the module is held after %u calls", done);
			load();
			ktap_diag("%u calls", done);
		}
		workers_ended &= run_round(seed, round++,
					   calls - done < ROUND_CALLS ? calls - done : ROUND_CALLS);
	}
	ktap_result(workers_ended, "%u calls from seed %lu", calls, seed);
	judge_tally(calls);
	ktap_result(unload(), "the module unloads");
	leaks_check();
	ktap_finish();
}
