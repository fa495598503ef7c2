// SPDX-License-Identifier: GPL-2.0
/* accuracy [guest]: what the smm PMU reports for a CPU, against the model's truth. */
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "ktap.h"
#include "loop.h"
#include "slowdown.h"
#include "smm_meter.h"
#include "vm.h"

#define SAMPLE_PERIOD	30000

static struct smm_meter meters[SMI_NR_CPUS];
static struct smi_truth marks[SMI_NR_CPUS];

static void mark(void)
{
	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++) {
		smm_meter_take(&meters[cpu]);
		marks[cpu] = smi_truth(cpu);
	}
}

/* Since the mark, in which there must have been @smis. */
static bool all_accurate(uint64_t smis)
{
	bool accurate = true;

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++) {
		struct smi_truth truth = smi_truth_since(marks[cpu], cpu);

		accurate &= smm_is_accurate(smm_meter_take(&meters[cpu]), truth);
		smis -= truth.count;
	}
	return accurate && !smis;
}

static int open_sampler(void)
{
	struct perf_event_attr attr = event_attr_raw(EVENT_CYCLES);

	attr.sample_period = SAMPLE_PERIOD;
	return event_open(&attr, ANY_TASK, 0);
}

static void test_no_smi(const char *company)
{
	mark();
	loop_run(300000);
	usleep(50000);
	ktap_result(all_accurate(0), "with no SMI every event is 0, %s", company);
}

static void test_length(uint64_t cycles, unsigned int count)
{
	uint64_t period = cycles + SMI_SELDOM / 4;

	mark();
	smi_start(0, count, cycles, period);
	smi_spin(0);
	ktap_result(all_accurate(count), "SMIs of %lu cycles on a busy CPU, within 1%%", cycles);

	mark();
	smi_start(1, count, cycles, period);
	smi_sleep(1);
	ktap_result(all_accurate(count), "SMIs of %lu cycles on an idle CPU, within 1%%", cycles);
}

static void test_patterns(void)
{
	mark();
	smi_now(50, SMI_SHORT);
	ktap_result(all_accurate(50), "a storm of SMIs, back to back");

	mark();
	smi_start(MACHINE_ALL_CPUS, 20, SMI_SHORT, SMI_OFTEN);
	smi_sleep(MACHINE_ALL_CPUS);
	ktap_result(all_accurate(40), "SMIs sent to all CPUs count on each");

	mark();
	smi_start(0, 20, SMI_SHORT, SMI_OFTEN);
	while (machine_get("smi.left", 0))
		usleep(50);
	ktap_result(all_accurate(20), "a CPU that keeps going idle and waking");

	mark();
	smi_now(3, 30);
	ktap_result(smm_is_bounded(smm_meter_take(&meters[0]), smi_truth_since(marks[0], 0)),
		    "the shortest SMIs are counted, and lie within the error");
}

/* The handler of each PMI stops the counters, as an SMI does. */
static void test_beside_sampling(void)
{
	uint64_t pmis = machine_get("pmi.count", 0);
	int sampler = open_sampler();
	struct smm_reading reading;
	bool bounded = true;
	uint64_t worst = 0;

	test_no_smi("beside a sampling event too");
	/* One at a time, so that no error hides behind another's margin. */
	for (int i = 0; i < 100; i++) {
		mark();
		smi_start(0, 1, SMI_SHORT, 20000 + 211 * i);
		smi_spin(0);
		reading = smm_meter_take(&meters[0]);
		bounded &= smm_is_bounded(reading, smi_truth_since(marks[0], 0));
		if (reading.values[SMM_RESIDUAL] > worst)
			worst = reading.values[SMM_RESIDUAL];
	}
	close(sampler);
	pmis = machine_get("pmi.count", 0) - pmis;
	ktap_diag("%lu PMIs; the largest error reported was %lu cycles", pmis, worst);
	ktap_result(bounded && pmis > 100, "beside it, each SMI lies within the reported error");
	ktap_result(worst < SMI_SHORT + SAMPLE_PERIOD * (uint64_t)slowdown(),
		    "which is never more than that SMI and the PMI around it");
}

static void test_guest(void)
{
	struct vm *vm = vm_create(1);

	mark();
	smi_in_guest(&vm->vcpus[0], 10, SMI_SHORT);
	ktap_result(all_accurate(10), "SMIs that interrupt a KVM guest, within 1%%");
	vm_destroy(vm);
}

static void test_wrap(void)
{
	struct smm_meter meter;
	struct smi_truth truth;

	machine_set("smi.register", 0, UINT32_MAX - 2);
	smm_meter_open(&meter, ANY_TASK, 0, 0);
	truth = smi_now(5, SMI_SHORT);
	ktap_result(smm_is_accurate(smm_meter_take(&meter), truth) && smm_meter_works(&meter),
		    "counts are exact across the 32-bit wrap");
	smm_meter_close(&meter);
}

int main(int argc, char **argv)
{
	smi_setup();
	pmuext_load_feature("freeze_smi");
	test_wrap();

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		smm_meter_open(&meters[cpu], ANY_TASK, cpu, 0);
	test_no_smi("busy or idle");
	test_length(SMI_SHORT, 10);
	/* Longer than a window. */
	test_length(3000000, 2);
	test_patterns();
	test_beside_sampling();
	if (argc > 1 && !strcmp(argv[1], "guest"))
		test_guest();
	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		smm_meter_close(&meters[cpu]);
	ktap_finish();
}
