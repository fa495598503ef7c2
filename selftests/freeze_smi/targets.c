// SPDX-License-Identifier: GPL-2.0
/* Events of a task, a cgroup or a group get their own SMIs, and no others. */
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cgroup.h"
#include "cpu.h"
#include "ktap.h"
#include "smm_meter.h"

/* Each party has a length of its own, so that no mix-up cancels out. */
#define OURS		SMI_SHORT
#define THEIRS		(7 * SMI_SHORT)

/* It takes two SMIs once @gate is closed, and exits. */
static pid_t fork_child(int *gate)
{
	int ends[2];
	pid_t child;
	char byte;

	if (pipe(ends))
		ktap_bail("pipe: %m");
	child = fork();
	if (child < 0)
		ktap_bail("fork: %m");
	if (!child) {
		close(ends[1]);
		if (!read(ends[0], &byte, 1))
			smi_now(2, THEIRS);
		_exit(0);
	}
	close(ends[0]);
	*gate = ends[1];
	return child;
}

static struct smi_truth run_child(pid_t child, int gate)
{
	struct smi_truth start = smi_truth(0);

	close(gate);
	waitpid(child, NULL, 0);
	return smi_truth_since(start, 0);
}

static struct smi_truth run_new_child(void)
{
	int gate;
	pid_t child = fork_child(&gate);

	return run_child(child, gate);
}

static void sleep_through_smis(void)
{
	smi_start(0, 3, THEIRS, SMI_SELDOM);
	usleep(50000);
	if (machine_get("smi.left", 0))
		ktap_bail("the SMIs outlasted the sleep");
}

static void test_two_tasks(void)
{
	struct smm_meter ours, theirs, whole;
	struct smi_truth our_truth, their_truth, start = smi_truth(0);
	int gate;
	pid_t child = fork_child(&gate);

	smm_meter_open(&ours, THIS_TASK, ANY_CPU, 0);
	smm_meter_open(&theirs, child, ANY_CPU, 0);
	smm_meter_open(&whole, ANY_TASK, 0, 0);

	our_truth = smi_now(3, OURS);
	their_truth = run_child(child, gate);
	smi_truth_add(&our_truth, smi_now(1, OURS));
	sleep_through_smis();

	ktap_result(smm_is_accurate(smm_meter_take(&ours), our_truth),
		    "a task has its own SMIs, not another's nor those while it sleeps");
	ktap_result(smm_is_accurate(smm_meter_take(&theirs), their_truth),
		    "so has one that has exited");
	ktap_result(smm_is_accurate(smm_meter_take(&whole), smi_truth_since(start, 0)),
		    "and their CPU has them all");
	smm_meter_close(&whole);
	smm_meter_close(&theirs);
	smm_meter_close(&ours);
}

static void test_one_task(void)
{
	struct smm_meter anywhere, on_cpu_1;
	struct smi_truth truth, away;
	struct smm_reading reading;

	/* A reading that mixed the two registers would be far out. */
	machine_set("smi.register", 1, 1000000);
	smm_meter_open(&anywhere, THIS_TASK, ANY_CPU, 0);
	smm_meter_open(&on_cpu_1, THIS_TASK, 1, 0);

	truth = smi_now(1, OURS);
	cpu_pin(1);
	away = smi_now(2, OURS);
	cpu_pin(0);
	smi_truth_add(&truth, away);
	smi_truth_add(&truth, smi_now(1, OURS));
	ktap_result(smm_is_accurate(smm_meter_take(&anywhere), truth),
		    "a task is followed from CPU to CPU");

	/* perf calls it partial for the time that the task spent elsewhere. */
	reading = smm_meter_take(&on_cpu_1);
	reading.partial = false;
	ktap_result(smm_is_accurate(reading, away), "unless its event names one");
	smm_meter_close(&on_cpu_1);

	truth = run_new_child();
	smi_truth_add(&truth, smi_now(1, OURS));
	ktap_result(smm_is_accurate(smm_meter_take(&anywhere), truth),
		    "a child inherits the events");
	smm_meter_close(&anywhere);
}

static void test_cgroup(void)
{
	int cgroup = cgroup_create();
	struct smm_meter meter;
	struct smi_truth truth;

	smm_meter_open(&meter, cgroup, 0, PERF_FLAG_PID_CGROUP);
	smi_now(1, THEIRS);
	cgroup_enter();
	truth = smi_now(3, OURS);
	smi_truth_add(&truth, run_new_child());
	sleep_through_smis();
	cgroup_leave();
	smi_now(1, THEIRS);
	ktap_result(smm_is_accurate(smm_meter_take(&meter), truth),
		    "a cgroup has the SMIs of its tasks alone");
	smm_meter_close(&meter);
	cgroup_destroy(cgroup);
}

static void test_group(const char *kind, struct perf_event_attr leader_attr, pid_t task, int cpu)
{
	struct perf_event_attr count_attr = smm_attr(SMM_COUNT), ns_attr = smm_attr(SMM_NS);
	struct smi_truth truth;
	int leader, count, ns;

	leader_attr.disabled = 1;
	leader = event_open(&leader_attr, task, cpu);
	count = event_try_open_in(&count_attr, task, cpu, leader, 0);
	ns = event_try_open_in(&ns_attr, task, cpu, leader, 0);
	if (count < 0 || ns < 0)
		ktap_bail("joining %s gave %d and %d", kind, count, ns);

	smi_now(1, THEIRS);
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	truth = smi_now(2, OURS);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	smi_now(1, THEIRS);
	ktap_result(event_value(leader) && event_value(count) == truth.count &&
		    smm_within_1_percent(event_value(ns), truth.ns),
		    "events start and stop with a group led by %s", kind);
	close(ns);
	close(count);
	close(leader);
}

int main(void)
{
	struct smm_counters before;

	smi_setup();
	pmuext_load_feature("freeze_smi");
	before = smm_counters_now();

	test_two_tasks();
	test_one_task();
	test_cgroup();
	test_group("smm_cycles", smm_attr(SMM_CYCLES), THIS_TASK, ANY_CPU);
	test_group("a task's counter", event_attr_raw(EVENT_INSTRUCTIONS), THIS_TASK, ANY_CPU);
	test_group("a CPU's counter", event_attr_raw(EVENT_INSTRUCTIONS), ANY_TASK, 0);
	ktap_result(smm_counters_unchanged(&before), "no counter stays taken");
	ktap_finish();
}
