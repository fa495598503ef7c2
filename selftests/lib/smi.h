/* SPDX-License-Identifier: GPL-2.0 */
/* The model's SMIs, and the freeze bit as the hardware has it.  A failure ends the test. */
#ifndef SELFTESTS_SMI_H
#define SELFTESTS_SMI_H

#include <stdbool.h>
#include <stdint.h>

#include "machine.h"

#define SMI_NR_CPUS		2
#define SMI_ALL_FROZEN		((1U << SMI_NR_CPUS) - 1)
/* The shortest SMI whose duration is promised to 1%. */
#define SMI_SHORT		100000
#define SMI_TICKS_PER_STEP	2
#define SMI_NS_PER_TICK		5
#define DEBUGCTL_FREEZE		(1ULL << 14)

/* In TSC ticks.  Neither divides the kernel's tick, so SMIs drift across it. */
#define SMI_OFTEN		170003
#define SMI_SELDOM		1900009

struct vcpu;

struct smi_truth {
	uint64_t count;
	uint64_t cycles;
	uint64_t ns;
};

/* Skips the test off the machine or beside pmuext.  Pins the caller to CPU 0. */
void smi_setup(void);

/* In all of these, @cpu may be MACHINE_ALL_CPUS. */
struct smi_truth smi_truth(int cpu);
struct smi_truth smi_truth_since(struct smi_truth start, int cpu);
void smi_truth_add(struct smi_truth *sum, struct smi_truth more);

/* Starts @count SMIs of @cycles each, one every @period TSC ticks or, with 0, at once. */
void smi_start(int cpu, unsigned int count, uint64_t cycles, uint64_t period);
/* These return when the last of them has ended. */
void smi_spin(int cpu);
void smi_sleep(int cpu);

/* On the caller's CPU, back to back, before it returns. */
struct smi_truth smi_now(unsigned int count, uint64_t cycles);
/* On the caller's CPU, while it runs the guest. */
void smi_in_guest(struct vcpu *vcpu, unsigned int count, uint64_t cycles);

/* "cpu", or on a hybrid machine the kind of core that @cpu is. */
const char *smi_core_pmu(int cpu);
/* The built-in knob of a core PMU.  The read gives a negative errno if there is none. */
int smi_built_in_knob(const char *pmu);
void smi_set_built_in_knob(const char *pmu, bool freeze);

/* The mask of CPUs whose DEBUGCTL has the bit. */
unsigned int smi_frozen_mask(void);

/*
 * Whether a counter of cycles leaves SMIs out if @frozen, and else holds them
 * in full.  These explain a failure.  The second uses the guest's own counter.
 */
bool smi_counter_is(bool frozen, int cpu);
bool smi_guest_counter_is(bool frozen, struct vcpu *vcpu);

/* Suspends to RAM, and returns when the machine has woken. */
void smi_suspend(void);

#endif
