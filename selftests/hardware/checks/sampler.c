// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "event.h"
#include "pinned.h"
#include "require.h"
#include "sampler.h"

#define CPUID_PERFMON		0x0a
#define COUNTER_MASK		((1ULL << 48) - 1)
#define SKYLAKE_COUNTERS	4
#define OTHER_SLOTS_FACTOR	3
#define SETTLE_US		30000

static int wanted_fd, active_fd;

bool sampler_is_pinned(void)
{
	return !access(PINNED_SYSFS, F_OK);
}

int sampler_open_event(const char *alias)
{
	struct perf_event_attr attr = event_attr_named("pebs_guest", alias);

	return event_open(&attr, THIS_TASK, ANY_CPU);
}

void sampler_require(void)
{
	require_kvm();
	if (sampler_is_pinned()) {
		int err;

		require_option(options.pinned_guest, "--pinned-guest", "may hang this host");
		err = pinned_allow(getpid());
		if (err)
			ktap_skip_all("the module allows us no guest: %s", strerror(-err));
	}
	wanted_fd = sampler_open_event("wanted");
	active_fd = sampler_open_event("active");
}

int sampler_counters(void)
{
	unsigned int eax, unused;

	__cpuid(CPUID_PERFMON, eax, unused, unused, unused);
	return MIN(eax >> 8 & 0xff, sampler_is_pinned() ? SKYLAKE_COUNTERS : GUEST_COUNTERS);
}

void sampler_create(struct sampler *sampler, unsigned int period)
{
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = vm->vcpus;

	if (sampler_is_pinned())
		pinned_prepare(vm);
	sampler->vcpu = vcpu;
	guest_pebs_prepare(vcpu, &sampler->pebs);
	for (int i = 0; i < GUEST_COUNTERS; i++)
		vcpu->mailbox->ds.pebs_reset[i] = -(uint64_t)period *
			(i == sampler->counter ? 1 : OTHER_SLOTS_FACTOR) & COUNTER_MASK;
	vcpu_wrmsr(vcpu, MSR_PMC0 + sampler->counter, -period);
}

void sampler_start(struct sampler *sampler)
{
	/* Making this VM, and ending the last, leave work for the kernel's threads. */
	usleep(SETTLE_US);
	vcpu_wrmsr(sampler->vcpu, MSR_GLOBAL_CTRL, guest_pebs_counters(&sampler->pebs));
	sampler->wanted = event_value(wanted_fd);
	sampler->active = event_value(active_fd);
	sampler->switches = context_switches();
}

void sampler_run(struct sampler *sampler, uint64_t rounds)
{
	vcpu_call(sampler->vcpu, guest_workload, rounds, 0);
}

enum outcome sampler_finish(struct sampler *sampler, unsigned int *records)
{
	long switches = context_switches() - sampler->switches;
	uint64_t wanted = event_value(wanted_fd) - sampler->wanted;
	uint64_t active = event_value(active_fd) - sampler->active;
	struct guest_records found = guest_pebs_records(sampler->vcpu, &sampler->pebs);

	*records = found.good[sampler->counter];
	vm_destroy(sampler->vcpu->vm);
	if (found.bad) {
		ktap_diag("%u records are not the workload's", found.bad);
		return BROKEN;
	}
	if (active != wanted)
		return disturbed("the host keeps the guest from PEBS here; see 'pmuext guests'");
	/* perf cannot see the counter reload itself, so a switch costs part of a period. */
	return switches ? disturbed(TOO_BUSY) : HELD;
}
