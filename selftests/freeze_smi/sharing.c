// SPDX-License-Identifier: GPL-2.0
/* Counters are held only while in use, and what disturbs a measurement shows in it. */
#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "smm_meter.h"

/* Longer than the module waits before it asks for a lost counter again. */
#define RETRY_US	250000

static struct smm_counters idle;
static struct smm_meter meter;

static bool taken(int on_cpu_0, int on_cpu_1)
{
	return smm_counters_taken(&idle, 0) == on_cpu_0 && smm_counters_taken(&idle, 1) == on_cpu_1;
}

static void test_counters(void)
{
	struct perf_event_attr attr = smm_attr(SMM_COUNT);
	int count = event_open(&attr, ANY_TASK, 0);
	struct smm_meter second;

	smi_now(2, SMI_SHORT);
	ktap_result(event_value(count) == 2 && taken(0, 0), "smi_count takes no counter");

	smm_meter_open(&meter, ANY_TASK, 0, 0);
	ktap_result(taken(2, 0), "a CPU's durations take two, there alone");
	smm_meter_open(&second, THIS_TASK, ANY_CPU, 0);
	ktap_result(taken(2, 2), "a task's take two on each CPU, and share them");
	ktap_result(pmuext_try_unload() == -EWOULDBLOCK, "rmmod is refused meanwhile");
	smm_meter_close(&second);
	ktap_result(taken(2, 0), "each goes with its last user");
	smm_meter_close(&meter);
	ktap_result(taken(0, 0), "and none is left");
	close(count);
}

static pid_t fork_user(void)
{
	pid_t child = fork();

	if (child < 0)
		ktap_bail("fork: %m");
	if (!child) {
		struct smm_meter meters[SMI_NR_CPUS];

		for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
			smm_meter_open(&meters[cpu], ANY_TASK, cpu, 0);
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

/* The one that is killed came first, so the counters were made for it. */
static void test_kill(void)
{
	pid_t child = fork_user();
	struct smi_truth truth;
	bool overlapped;

	smm_meter_open(&meter, ANY_TASK, 0, 0);
	overlapped = taken(2, 2);
	truth = smi_now(2, SMI_SHORT);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	smi_truth_add(&truth, smi_now(2, SMI_SHORT));
	ktap_result(overlapped && smm_is_accurate(smm_meter_take(&meter), truth),
		    "of two users, one measures on when the other is killed");
	smm_meter_close(&meter);
	ktap_result(smm_counters_unchanged(&idle) && smi_frozen_mask() == SMI_ALL_FROZEN,
		    "no counter stays taken, and the freeze stays on");
}

static void set_built_in(bool freeze)
{
	smi_set_built_in_knob("cpu", freeze);
}

static void set_register(bool freeze)
{
	machine_set("pmu.debugctl", 0, freeze ? DEBUGCTL_FREEZE : 0);
}

static void test_cleared(const char *what, void (*set)(bool freeze))
{
	struct smi_truth truth;

	smm_meter_take(&meter);
	set(false);
	truth = smi_now(3, SMI_SHORT);
	ktap_result(smm_is_invalid(smm_meter_take(&meter), truth),
		    "clearing %s invalidates the windows, and the count goes on", what);
	set(true);
	ktap_result(smm_meter_works(&meter), "setting it again resumes the measurement");

	set(false);
	truth = smi_now(1, SMI_SHORT);
	set(true);
	ktap_result(smm_is_invalid(smm_meter_take(&meter), truth),
		    "it shows even if both happen between two reads");
}

/* The window's gap then looks sound, but holds only one of its two SMIs. */
static void test_half_frozen(void)
{
	struct smi_truth truth;
	bool bounded = true;

	for (int i = 0; i < 4; i++) {
		smm_meter_take(&meter);
		truth = smi_now(1, SMI_SHORT);
		set_built_in(false);
		smi_truth_add(&truth, smi_now(1, SMI_SHORT));
		set_built_in(true);
		bounded &= smm_is_bounded(smm_meter_take(&meter), truth);
	}
	ktap_result(bounded, "a window that was frozen for only one of its SMIs is not trusted");
}

static void test_knob_changes(void)
{
	smm_meter_open(&meter, ANY_TASK, 0, 0);
	test_cleared("our knob", smm_set_knob);
	test_cleared("the built-in knob", set_built_in);
	test_cleared("the bit itself", set_register);
	test_half_frozen();

	smm_set_knob(false);
	smm_meter_close(&meter);
	ktap_result(!smi_frozen_mask() && smm_file_is("freeze_on_smi", "0"),
		    "closing the events does not put the knob back");
	smm_set_knob(true);
}

static void test_no_counter(void)
{
	struct perf_event_attr attr = smm_attr(SMM_CYCLES);
	int rival = smm_hog_counter(1, true);

	ktap_result(smm_refuses(&attr, ANY_TASK, 1, EBUSY, "CPU 1 has no free counter") &&
		    smm_refuses(&attr, THIS_TASK, ANY_CPU, EBUSY, "CPU 1 has no free counter"),
		    "with no counter free, durations are refused with the reason");
	ktap_result(taken(0, 1) && event_value(rival), "which takes nothing from anyone");
	close(rival);
}

static void test_lost_counter(void)
{
	int rival = smm_hog_counter(0, false);
	struct smi_truth truth;

	smm_meter_open(&meter, ANY_TASK, 0, 0);
	ioctl(rival, PERF_EVENT_IOC_ENABLE, 0);
	truth = smi_now(3, SMI_SHORT);
	ktap_result(smm_is_invalid(smm_meter_take(&meter), truth) && event_value(rival),
		    "a counter lost to an older pinned event invalidates the windows");
	close(rival);
	usleep(RETRY_US);
	ktap_result(smm_meter_works(&meter), "and is taken back once it is free");
	smm_meter_close(&meter);
}

static void test_hotplug(void)
{
	struct smm_reading reading;
	struct smm_meter of_cpu;
	struct smi_truth truth;

	smm_meter_open(&meter, THIS_TASK, ANY_CPU, 0);
	smm_meter_open(&of_cpu, ANY_TASK, 1, 0);
	cpu_pin(1);
	truth = smi_now(2, SMI_SHORT);
	cpu_pin(0);
	cpu_set_online(1, false);

	/* The counters go a moment before the events do. */
	reading = smm_meter_take(&of_cpu);
	reading.values[SMM_INVALID] = 0;
	ktap_result(smm_is_accurate(reading, truth),
		    "a CPU's events keep what they had when it goes offline");

	cpu_set_online(1, true);
	smm_meter_close(&of_cpu);
	cpu_pin(1);
	ktap_result(smm_meter_works(&meter), "a task is measured on a CPU that has come back");
	cpu_pin(0);
	smm_meter_close(&meter);
}

/* SMI_COUNT, APERF and the counters all start again from 0. */
static void test_suspend(void)
{
	struct smm_reading reading;
	struct smi_truth truth;
	uint64_t bios;

	smm_meter_open(&meter, ANY_TASK, 0, 0);
	truth = smi_now(2, SMI_SHORT);
	bios = machine_get("smi.count", 0);
	smi_suspend();
	bios = machine_get("smi.count", 0) - bios;

	reading = smm_meter_take(&meter);
	if (!ktap_result(reading.values[SMM_COUNT] >= truth.count &&
			 reading.values[SMM_COUNT] <= truth.count + bios &&
			 smm_within_1_percent(reading.values[SMM_CYCLES], truth.cycles),
			 "a suspend adds no SMI and no cycle that never was"))
		ktap_diag("%lu SMIs, %lu cycles", reading.values[SMM_COUNT],
			  reading.values[SMM_CYCLES]);
	usleep(RETRY_US);
	ktap_result(smm_meter_works(&meter), "and the measurement goes on after it");
	smm_meter_close(&meter);
}

int main(void)
{
	smi_setup();
	idle = smm_counters_now();
	pmuext_load_feature("freeze_smi");
	ktap_result(smm_counters_unchanged(&idle), "insmod takes no counter");

	test_counters();
	test_kill();
	test_knob_changes();
	test_no_counter();
	test_lost_counter();
	test_hotplug();
	test_suspend();
	ktap_result(smm_counters_unchanged(&idle) && !pmuext_try_unload(),
		    "after all this no counter is taken, and rmmod succeeds");
	ktap_finish();
}
