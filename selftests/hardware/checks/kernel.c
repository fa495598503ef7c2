// SPDX-License-Identifier: GPL-2.0
/* What is assumed of the kernel.  A warning in its log fails any check. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "require.h"
#include "sampler.h"
#include "sysfs.h"
#include "tracer.h"

/* Long enough for many windows, with the CPU idle in between. */
static bool measures_smis(const char *alias, int cpu)
{
	struct perf_event_attr attr = event_attr_named("smm", alias);
	int fd = event_try_open(&attr, ANY_TASK, cpu);
	struct event_count count = {};

	if (fd == -EBUSY)
		ktap_skip_all("CPU %d has no free counter", cpu);
	for (int i = 0; fd >= 0 && i < 50; i++) {
		usleep(2000);
		event_read(fd, &count);
	}
	close(fd);
	return count.running_ns;
}

/* It turns itself off at its first complaint, and RCU's checks with it. */
static bool lockdep_is_on(void)
{
	FILE *stats = fopen("/proc/lockdep_stats", "re");
	char line[256];
	int on = 0;

	if (!stats)
		return false;
	while (fgets(line, sizeof(line), stats) && sscanf(line, " debug_locks: %d", &on) != 1)
		;
	fclose(stats);
	return on && !access("/proc/lockdep_chains", F_OK);
}

static void check_msr_rcu(void)
{
	if (!lockdep_is_on())
		ktap_skip_all("only a kernel with CONFIG_PROVE_LOCKING, still on, would tell");
	require_kernel_log();
	require_durations();
	ktap_result(measures_smis("smm_ns", options.cpu), "SMIs are timed while the CPU idles");
}

/* driver/state.c brings the CPU back if we do not. */
static void check_hotplug(void)
{
	bool timed = file_reads(SMI_DURATIONS, "available");
	char frozen[TEXT_SIZE];

	require_option(options.hotplug_cpu != NO_CPU, "--hotplug", "takes a CPU offline");
	require_kernel_log();
	sysfs_read(frozen, sizeof(frozen), SMI_FROZEN_CPUS);
	cpu_set_online(options.hotplug_cpu, false);
	cpu_set_online(options.hotplug_cpu, true);
	ktap_result(file_reads(SMI_FROZEN_CPUS, frozen), "the same CPUs have the freeze bit afterwards");
	ktap_result(measures_smis(timed ? "smm_ns" : "smi_count", options.hotplug_cpu),
		    "SMIs are %s on the CPU that came back", timed ? "timed" : "counted");
}

static void check_kvm_tracepoint(void)
{
	struct sampler sampler = { .counter = 1, .pebs.events[1] = EVENT_BRANCHES };
	unsigned int records;
	int ns;

	sampler_require();
	ns = sampler_open_event("wanted_ns");
	sampler_create(&sampler, GUEST_PEBS_PERIOD);
	sampler_start(&sampler);
	sampler_run(&sampler, 10 * GUEST_PEBS_PERIOD);
	sampler_finish(&sampler, &records);
	ktap_result(event_value(ns), "the module sees a guest's exits, and times it");
}

/* The module opens CPU-wide events of its own for the first trace. */
static void check_lsm(void)
{
	struct perf_event_attr ours = tracer_attr(), plain = ours;
	int fd;

	plain.type = PERF_TYPE_SOFTWARE;
	plain.config = PERF_COUNT_SW_DUMMY;
	if (event_try_open(&plain, THIS_TASK, options.cpu) < 0)
		ktap_skip_all("this process may open no event at all");
	fd = event_try_open(&ours, THIS_TASK, options.cpu);
	if (fd == -EBUSY)
		ktap_skip_all("Intel PT is in use, or cannot be: %s", pt_last_rejection());
	if (!ktap_result(fd >= 0, "the module can open the events that a trace needs"))
		ktap_diag("%s; the last refusal was '%s'", strerror(-fd), pt_last_rejection());
}

const struct check kernel_checks[] = {
	{ "kernel-msr-rcu", "freeze_smi", check_msr_rcu },
	{ "kernel-hotplug", "freeze_smi", check_hotplug },
	{ "kernel-kvm-tracepoint", "pebs_guest", check_kvm_tracepoint },
	{ "kernel-lsm", "intel_pt", check_lsm },
	{}
};
