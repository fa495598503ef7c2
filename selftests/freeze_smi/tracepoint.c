// SPDX-License-Identifier: GPL-2.0
/* The tracepoint pmuext:smi says where each SMI struck, whom, and for how long. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ktap.h"
#include "loop.h"
#include "smi_tracer.h"
#include "smm_meter.h"
#include "sysfs.h"
#include "user.h"

#define ROOM	8

static struct smi_tracer tracers[SMI_NR_CPUS];
static struct smi_record records[ROOM];

static int take(int cpu)
{
	return smi_tracer_take(&tracers[cpu], records, ROOM);
}

static bool tells(const struct smi_record *record, struct smi_truth truth, uint32_t cpu,
		  pid_t pid, const char *comm)
{
	if (!record->fault && record->count == truth.count && record->cpu == cpu &&
	    record->pid == pid && !strcmp(record->comm, comm) &&
	    smm_within_1_percent(record->cycles, truth.cycles) &&
	    smm_within_1_percent(record->duration_ns, truth.ns) &&
	    (uint64_t)labs((long)(record->cycles - truth.cycles)) <= record->error_cycles &&
	    (uint64_t)labs((long)(record->duration_ns - truth.ns)) <= record->error_ns &&
	    record->window_ns >= record->duration_ns)
		return true;
	ktap_diag("truth:  CPU %u, %s/%d, %lu SMIs, %lu cycles, %lu ns", cpu, comm, pid,
		  truth.count, truth.cycles, truth.ns);
	ktap_diag("record: CPU %u, %.16s/%d, %u SMIs, %lu+-%lu cycles, %lu+-%lu ns, fault %u",
		  record->cpu, record->comm, record->pid, record->count, record->cycles,
		  record->error_cycles, record->duration_ns, record->error_ns, record->fault);
	return false;
}

static void test_busy(void)
{
	struct smi_truth truths[3];
	bool right;

	loop_run(200000);
	ktap_result(!take(0) && !take(1), "with no SMI there is no record");

	for (int i = 0; i < 3; i++) {
		truths[i] = smi_now(1, SMI_SHORT << 2 * i);
		/* More than a window, with no task switch. */
		loop_run(100000);
	}
	right = take(0) == 3;
	for (int i = 0; i < 3; i++)
		right &= tells(&records[i], truths[i], 0, getpid(), "tracepoint");
	ktap_result(right && !take(1), "each SMI has a record, with its CPU, task and duration");
}

static void test_idle(void)
{
	struct smi_truth truth = smi_truth(1);

	smi_start(1, 1, SMI_SHORT, SMI_SELDOM);
	smi_sleep(1);
	truth = smi_truth_since(truth, 1);
	ktap_result(take(1) == 1 && tells(&records[0], truth, 1, 0, "swapper/1"),
		    "on an idle CPU too");
}

static void test_burst(void)
{
	struct smi_truth truth = smi_now(3, SMI_SHORT);

	/* No interrupt can come between them to end the window. */
	ktap_result(take(0) == 1 && tells(&records[0], truth, 0, getpid(), "tracepoint"),
		    "SMIs in one window share a record, with their number and sum");
}

static void test_two_tasks(void)
{
	struct smi_truth ours = smi_now(1, SMI_SHORT), theirs = smi_truth(0);
	pid_t child = fork();

	if (child < 0)
		ktap_bail("fork: %m");
	if (!child) {
		prctl(PR_SET_NAME, "child");
		smi_now(1, 2 * SMI_SHORT);
		_exit(0);
	}
	waitpid(child, NULL, 0);
	theirs = smi_truth_since(theirs, 0);
	ktap_result(take(0) == 2 && tells(&records[0], ours, 0, getpid(), "tracepoint") &&
		    tells(&records[1], theirs, 0, child, "child"),
		    "an SMI just before a task switch or an exit goes to the task that ran");
}

static bool records_fault(enum smi_fault fault)
{
	smi_now(1, SMI_SHORT);
	return take(0) == 1 && records[0].count == 1 && records[0].fault == fault &&
	       !records[0].duration_ns && !records[0].cycles;
}

static void test_perf(const struct smm_counters *before)
{
	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		smi_tracer_open(&tracers[cpu], cpu);
	test_busy();
	test_idle();
	test_burst();
	test_two_tasks();

	smm_set_knob(false);
	ktap_result(records_fault(SMI_FAULT_NOT_FROZEN),
		    "with the knob at 0, a record says so and has no duration");
	smm_set_knob(true);

	ktap_result(pmuext_try_unload() == -EWOULDBLOCK, "rmmod is refused while it records");
	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		smi_tracer_close(&tracers[cpu]);
	ktap_result(smm_counters_unchanged(before), "no counter stays taken afterwards");
}

static void test_no_counter(void)
{
	int rival = smm_hog_counter(0, true);

	smi_tracer_open(&tracers[0], 0);
	ktap_result(records_fault(SMI_FAULT_NO_COUNTER),
		    "with no counter free, a record says so and has no duration");
	smi_tracer_close(&tracers[0]);
	close(rival);
}

static void enable_in_tracefs(const char *value)
{
	if (sysfs_write(value, SMI_TRACEPOINT "/enable"))
		ktap_bail("cannot write %s to " SMI_TRACEPOINT "/enable", value);
}

static void test_tracefs(void)
{
	char text[4096], expected[80];
	struct smi_truth truth;
	const char *found;

	enable_in_tracefs("1");
	truth = smi_now(1, SMI_SHORT);
	usleep(10000);
	ktap_result(pmuext_try_unload() == -EWOULDBLOCK, "tracefs holds the module too");
	enable_in_tracefs("0");

	sysfs_read(text, sizeof(text), "/sys/kernel/tracing/trace");
	snprintf(expected, sizeof(expected), "cpu=0 comm=tracepoint pid=%d count=1 duration_ns=",
		 getpid());
	found = strstr(text, expected);
	if (!ktap_result(found && strstr(found, " fault=none") &&
			 smm_within_1_percent(atol(found + strlen(expected)), truth.ns),
			 "and shows the record as text"))
		ktap_diag("%s", text);
}

static void test_unprivileged(void)
{
	struct perf_event_attr attr = smi_tracer_attr();

	/* perf itself lets anyone count a tracepoint in their own task. */
	attr.sample_type = 0;
	attr.exclude_kernel = 1;
	user_drop_privilege();
	ktap_result(event_try_open(&attr, THIS_TASK, ANY_CPU) == -EACCES,
		    "a user without privilege cannot take counters through it");
	user_regain_privilege();
}

int main(void)
{
	struct smm_counters before;

	smi_setup();
	pmuext_load_feature("freeze_smi");
	before = smm_counters_now();

	test_perf(&before);
	test_no_counter();
	test_tracefs();
	test_unprivileged();
	ktap_result(smm_counters_unchanged(&before) && !pmuext_try_unload(),
		    "in the end no counter is taken, and rmmod succeeds");
	ktap_finish();
}
