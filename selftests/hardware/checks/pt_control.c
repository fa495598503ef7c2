// SPDX-License-Identifier: GPL-2.0
/* What is assumed of the registers that control Processor Trace. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "packets.h"
#include "require.h"
#include "tracer.h"

#define MSR_RTIT_STATUS		0x571
#define STATUS_STOPPED		(1ULL << 5)
#define PAGES			16
#define ROUNDS			200

/* driver/state.c unloads the module again. */
static int open_msrs(void)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", options.cpu);
	if (access(path, F_OK) && system("modprobe msr"))
		ktap_skip_all("the module msr cannot be loaded");
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		ktap_skip_all("%s: %m", path);
	return fd;
}

static bool set_stopped(int msrs)
{
	uint64_t status = STATUS_STOPPED;

	if (pwrite(msrs, &status, sizeof(status), MSR_RTIT_STATUS) < 0 && errno != EIO)
		ktap_skip_all("the kernel forbids the writing of MSRs, as under lockdown: %m");
	return pread(msrs, &status, sizeof(status), MSR_RTIT_STATUS) > 0 && status & STATUS_STOPPED;
}

/*
 * After an event's first start, the driver writes the status only to clear Stopped.  So
 * it is the driver that sets TraceEn, with a valid buffer, and that puts the bit back.
 */
static enum outcome stays_stopped(long msrs)
{
	struct perf_event_attr attr = tracer_attr();
	struct pt_trace trace;
	size_t before;
	long switches;

	tracer_map(&trace, &attr, PAGES, PT_STREAM);
	tracer_loop(&trace, ROUNDS);
	pt_trace_drain(&trace);
	before = trace.size;
	if (!set_stopped(msrs)) {
		ktap_diag("Stopped cannot be set");
		return tracer_end(&trace, BROKEN);
	}

	switches = context_switches();
	tracer_loop(&trace, ROUNDS);
	if (context_switches() != switches)
		return tracer_end(&trace, disturbed(TOO_BUSY));
	pt_trace_drain(&trace);
	ktap_diag("%zu bytes came without it, and %zu with it", before, trace.size - before);
	return tracer_end(&trace, before && trace.size == before ? HELD : BROKEN);
}

static void check_stopped(void)
{
	require_option(options.write_msrs, "--write-msrs", "taints the kernel");
	tracer_require();
	attempt(stays_stopped, open_msrs(), "software can set Stopped, which keeps packets back");
}

static bool traces(struct pt_trace *trace)
{
	size_t before = trace->size;

	tracer_loop(trace, ROUNDS);
	pt_trace_drain(trace);
	return trace->size > before && !trace->partial && !trace->truncated;
}

/*
 * perf follows a link in /proc with its locks in the wrong order, and splits a path at a
 * space.  So a filter names this program from inside its directory.  Returns the name.
 */
static const char *enter_own_directory(void)
{
	char *self = realpath("/proc/self/exe", NULL);

	if (!self || chdir(dirname(strdupa(self))))
		ktap_bail("finding this program: %m");
	return basename(self);
}

/* Returns whether the config was accepted.  With a @program, it also filters to that. */
static bool try_config(uint64_t config, const char *program, unsigned int *faults)
{
	struct perf_event_attr attr = tracer_attr();
	struct pt_trace trace;
	bool ok;
	int fd;

	attr.config = config;
	fd = event_try_open(&attr, THIS_TASK, options.cpu);
	if (fd < 0)
		return false;
	pt_trace_map(&trace, fd, PAGES * PT_PAGE, PT_STREAM);
	ok = traces(&trace);
	if (ok && program)
		ok = !pt_set_filter(fd, "filter 0/0x100000@%s", program) && traces(&trace);
	if (!ok && ++*faults <= 5)
		ktap_diag("config %#lx.%08lx was accepted, and did not trace", config >> 32,
			  config & UINT32_MAX);
	tracer_end(&trace, HELD);
	return true;
}

static void sweep_configs(void)
{
	const char *program = tracer_capability("num_address_ranges") ? enter_own_directory() : NULL;
	unsigned int accepted = 0, faults = 0;

	for (const struct pt_field *field = pt_fields + 1; field < pt_fields + PT_NR_FIELDS; field++)
		for (uint64_t value = field->width == 1; value < 1U << field->width; value++)
			accepted += try_config(pt_config_with(field, value) | field->enable, program,
					       &faults);
	ktap_result(accepted && !faults, "%u of %u accepted configs trace%s", accepted - faults,
		    accepted, program ? ", also with an address range" : "");
}

/* Our parent has the CPUs that the user gave us, and so none that is isolated. */
static void sweep_cpus(void)
{
	struct perf_event_attr attr = tracer_attr();
	struct pt_trace trace;
	unsigned int good = 0;
	cpu_set_t cpus;

	if (sched_getaffinity(getppid(), sizeof(cpus), &cpus))
		ktap_bail("asking for our CPUs: %m");
	pt_trace_open(&trace, &attr, PAGES * PT_PAGE, PT_STREAM);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &cpus))
			continue;
		cpu_pin(cpu);
		trace.partial = 0;
		trace.truncated = 0;
		if (traces(&trace))
			good++;
		else
			ktap_diag("CPU %d did not trace", cpu);
	}
	ktap_result((int)good == CPU_COUNT(&cpus), "%u of %d CPUs trace", good, CPU_COUNT(&cpus));
}

static void check_ctl_stable(void)
{
	tracer_require();
	sweep_configs();
	sweep_cpus();
}

static void loop_in_another_process(uint64_t rounds)
{
	pid_t child = fork();

	if (!child) {
		loop_run(rounds);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		ktap_bail("running a second process: %m");
}

static enum outcome follows_cr3(long rounds)
{
	struct perf_event_attr attr = tracer_attr();
	struct packets packets;
	struct pt_trace trace;

	attr.config1 = PT_CR3_PID(getpid());
	pt_trace_map(&trace, tracer_open(&attr, ANY_TASK), 4 * PAGES * PT_PAGE, PT_STREAM);
	pt_trace_enable(&trace);
	loop_in_another_process(2 * rounds);
	loop_run(rounds + 1);
	pt_trace_finish(&trace);
	packets = packets_count(trace.bytes, trace.size);
	if (packets.overflow)
		return tracer_end(&trace, disturbed("the trace overflows"));
	ktap_diag("%lu taken branches, where this process has %ld and another %ld", packets.taken,
		  rounds, 2 * rounds);
	return tracer_end(&trace, packets.taken / rounds == 1 ? HELD : MISSED);
}

static void check_cr3(void)
{
	if (!tracer_capability("cr3_filtering"))
		ktap_skip_all("this CPU cannot filter by CR3");
	attempt(follows_cr3, 20000, "a CR3 with no PCID selects one process");
}

const struct check pt_control_checks[] = {
	{ "pt-stopped", "intel_pt", check_stopped },
	{ "pt-ctl-stable", "intel_pt", check_ctl_stable },
	{ "pt-cr3", "intel_pt", check_cr3 },
	{}
};
