// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "loop.h"
#include "module.h"
#include "slowdown.h"
#include "smi.h"
#include "sysfs.h"
#include "vm.h"

#define CYCLES_PER_STEP		3
#define GUEST_LOOP_STEPS	5

#define EVTSEL_ENABLE_ALL_RINGS	0x430000

/* So long that all else which a counter misses is small beside them. */
#define PROBE_SMIS		4
#define PROBE_CYCLES		(600000UL * slowdown())

void smi_setup(void)
{
	if (!machine_present())
		ktap_skip_all("needs the emulated machine's SMIs");
	pmuext_require_absent();
	cpu_pin(0);
}

struct smi_truth smi_truth(int cpu)
{
	return (struct smi_truth){
		machine_get("smi.count", cpu),
		machine_get("smm.cycles", cpu),
		machine_get("smm.ref_cycles", cpu) * SMI_NS_PER_TICK,
	};
}

struct smi_truth smi_truth_since(struct smi_truth start, int cpu)
{
	struct smi_truth now = smi_truth(cpu);

	return (struct smi_truth){
		now.count - start.count, now.cycles - start.cycles, now.ns - start.ns,
	};
}

void smi_truth_add(struct smi_truth *sum, struct smi_truth more)
{
	sum->count += more.count;
	sum->cycles += more.cycles;
	sum->ns += more.ns;
}

void smi_start(int cpu, unsigned int count, uint64_t cycles, uint64_t period)
{
	machine_set("smi.cycles", cpu, cycles);
	machine_set("smi.period", cpu, period);
	machine_set("smi.left", cpu, count);
}

/* Another CPU's last SMI has only begun when none is left. */
static bool smis_are_over(int cpu, void (*pause)(void))
{
	bool none_left = !machine_get("smi.left", cpu);
	uint64_t cycles = machine_get("smm.cycles", cpu);

	pause();
	return none_left && machine_get("smm.cycles", cpu) == cycles;
}

static void spin(void)
{
	loop_run(100);
}

static void nap(void)
{
	usleep(20000);
}

void smi_spin(int cpu)
{
	while (!smis_are_over(cpu, spin))
		;
}

void smi_sleep(int cpu)
{
	while (!smis_are_over(cpu, nap))
		;
}

struct smi_truth smi_now(unsigned int count, uint64_t cycles)
{
	int cpu = sched_getcpu();
	struct smi_truth start = smi_truth(cpu);

	smi_start(cpu, count, cycles, 0);
	smi_spin(cpu);
	return smi_truth_since(start, cpu);
}

void smi_in_guest(struct vcpu *vcpu, unsigned int count, uint64_t cycles)
{
	/* Far more than it takes to enter the guest. */
	const uint64_t gap = 30011;
	uint64_t steps = cycles / CYCLES_PER_STEP + gap;
	int cpu = sched_getcpu();

	/* The host takes a turn at each of its timer interrupts. */
	machine_set("smi.guest_only", cpu, 1);
	smi_start(cpu, count, cycles, steps * SMI_TICKS_PER_STEP);
	vcpu_call(vcpu, guest_workload, (steps + count * gap) / GUEST_LOOP_STEPS, 0);
	machine_set("smi.guest_only", cpu, 0);
	if (machine_get("smi.left", cpu))
		ktap_bail("the guest ended before its SMIs");
}

const char *smi_core_pmu(int cpu)
{
	if (!access(PMU_SYSFS "/cpu", F_OK))
		return "cpu";
	return cpu ? "cpu_atom" : "cpu_core";
}

int smi_built_in_knob(const char *pmu)
{
	char text[8];

	return sysfs_read(text, sizeof(text), PMU_SYSFS "/%s/freeze_on_smi", pmu) ?: atoi(text);
}

void smi_set_built_in_knob(const char *pmu, bool freeze)
{
	int err = sysfs_write(freeze ? "1" : "0", PMU_SYSFS "/%s/freeze_on_smi", pmu);

	if (err)
		ktap_bail("%s/freeze_on_smi: %s", pmu, strerror(-err));
}

unsigned int smi_frozen_mask(void)
{
	unsigned int mask = 0;

	for (int cpu = 0; cpu < SMI_NR_CPUS; cpu++)
		mask |= !!(machine_get("pmu.debugctl", cpu) & DEBUGCTL_FREEZE) << cpu;
	return mask;
}

/* @all and @smm are the truth for a little longer than the counter counted. */
static bool judge_counter(bool frozen, uint64_t counted, uint64_t all, uint64_t smm)
{
	uint64_t expected = frozen ? all - smm : all;

	if (smm == PROBE_SMIS * PROBE_CYCLES && counted <= expected &&
	    counted + PROBE_CYCLES / 4 > expected)
		return true;
	ktap_diag("counted %lu cycles of %lu, of which %lu were in SMM", counted, all, smm);
	return false;
}

bool smi_counter_is(bool frozen, int cpu)
{
	struct perf_event_attr attr = event_attr_of(smi_core_pmu(cpu));
	int fd, home = sched_getcpu();
	uint64_t counted, all, smm;

	cpu_pin(cpu);
	attr.config = EVENT_CYCLES;
	fd = event_open(&attr, ANY_TASK, cpu);
	all = machine_get("all.cycles", cpu);
	smm = machine_get("smm.cycles", cpu);
	counted = event_value(fd);

	smi_now(PROBE_SMIS, PROBE_CYCLES);

	counted = event_value(fd) - counted;
	smm = machine_get("smm.cycles", cpu) - smm;
	all = machine_get("all.cycles", cpu) - all;
	close(fd);
	cpu_pin(home);
	return judge_counter(frozen, counted, all, smm);
}

bool smi_guest_counter_is(bool frozen, struct vcpu *vcpu)
{
	int cpu = sched_getcpu();
	uint64_t counted, guest, smm;

	vcpu_wrmsr(vcpu, MSR_EVTSEL0, EVTSEL_ENABLE_ALL_RINGS | EVENT_CYCLES);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 1);
	guest = machine_get("guest.cycles", cpu);
	smm = machine_get("smm.cycles", cpu);
	counted = vcpu_get_msr(vcpu, MSR_PMC0);

	smi_in_guest(vcpu, PROBE_SMIS, PROBE_CYCLES);

	counted = vcpu_get_msr(vcpu, MSR_PMC0) - counted;
	smm = machine_get("smm.cycles", cpu) - smm;
	guest = machine_get("guest.cycles", cpu) - guest;
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 0);
	return judge_counter(frozen, counted, guest + smm, smm);
}

void smi_suspend(void)
{
	uint64_t resets = machine_get("power.resets", 0);
	int err;

	machine_set("power.may_suspend", 0, 1);
	err = sysfs_write("mem", "/sys/power/state");
	machine_set("power.may_suspend", 0, 0);
	if (err || machine_get("power.resets", 0) == resets)
		ktap_bail("the machine did not lose power: %s", strerror(-err));
}
