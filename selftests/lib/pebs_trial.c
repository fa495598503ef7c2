// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cpu.h"
#include "event.h"
#include "ktap.h"
#include "machine.h"
#include "module.h"
#include "pebs_trial.h"
#include "sysfs.h"

#define STATUS_BUFFER_OVERFLOW	(1ULL << 62)

void pebs_trial_setup(void)
{
	pmuext_require_absent();
	cpu_pin(TRIAL_CPU);
	cpu_take_priority();
}

void pebs_trial_set_mode(const char *mode)
{
	int err = sysfs_write(mode, PMUEXT_SYSFS "/pebs_guest/mode");

	if (err)
		ktap_bail("mode %s: %s", mode, strerror(-err));
}

int pebs_trial_open(const char *alias, pid_t task, int cpu)
{
	struct perf_event_attr attr = event_attr_named("pebs_guest", alias);

	return event_open(&attr, task, cpu);
}

struct pebs_trial pebs_trial_on(unsigned int counter, enum host_load host)
{
	struct pebs_trial trial = { .host = host };

	trial.guest.events[counter] = EVENT_BRANCHES;
	return trial;
}

static uint64_t model_count(const char *name)
{
	return machine_present() ? machine_get(name, TRIAL_CPU) : 0;
}

struct pebs_outcome pebs_trial_run(const struct pebs_trial *trial)
{
	uint64_t violations = model_count("pebs.ept_violations");
	uint64_t written = model_count("pebs.guest_records");
	struct vm *vm = vm_create(1);
	struct vcpu *vcpu = &vm->vcpus[0];
	struct pebs_outcome outcome;
	struct host_events host;

	if (trial->prepare)
		trial->prepare(vm);
	if (trial->host_comes_last)
		guest_pebs_start(vcpu, &trial->guest);
	host_events_open(&host, trial->host);
	host_events_mark(&host);
	if (!trial->host_comes_last)
		guest_pebs_start(vcpu, &trial->guest);
	guest_pebs_run(vcpu, TRIAL_RECORDS);

	outcome = (struct pebs_outcome){
		.records = guest_pebs_records(vcpu, &trial->guest),
		.host_counted = host_events_check(&host, TRIAL_RECORDS *
							 GUEST_PEBS_PERIOD),
		.pmis = vcpu->mailbox->pmis,
		.records_at_last_pmi = guest_pebs_records_at_pmi(vcpu),
		.last_pmi_status = vcpu->mailbox->pmi_status,
		.records_written = model_count("pebs.guest_records") - written,
		.ept_violations = model_count("pebs.ept_violations") - violations,
	};
	host_events_close(&host);
	vm_destroy(vm);
	return outcome;
}

static bool check_records(const struct guest_pebs *guest,
			  const struct pebs_outcome *outcome,
			  unsigned int expected)
{
	const struct guest_records *records = &outcome->records;
	uint64_t total = 0;
	bool ok = true;

	for (int i = 0; i < GUEST_COUNTERS; i++) {
		total += records->good[i];
		if (!guest->events[i] || records->good[i] == expected)
			continue;
		ktap_diag("counter %d got %u records, expected %u", i,
			  records->good[i], expected);
		ok = false;
	}
	if (records->bad || outcome->records_written > total) {
		ktap_diag("%lu good records and %u bad, of %lu written", total,
			  records->bad, outcome->records_written);
		ok = false;
	}
	return ok;
}

static bool check_pmis(const struct guest_pebs *guest,
		       const struct pebs_outcome *outcome, unsigned int records)
{
	unsigned int step = guest->records_per_pmi;
	unsigned int expected = step ? records / step : 0;

	if (outcome->pmis == expected &&
	    outcome->records_at_last_pmi == expected * step &&
	    outcome->last_pmi_status == (expected ? STATUS_BUFFER_OVERFLOW : 0))
		return true;
	ktap_diag("%u PMIs, expected %u; the last had status %#lx and %u records",
		  outcome->pmis, expected, outcome->last_pmi_status,
		  outcome->records_at_last_pmi);
	return false;
}

static bool check_violations(const struct guest_pebs *guest,
			     const struct pebs_outcome *outcome,
			     unsigned int records)
{
	bool expected = guest->buffer_unmapped && records;

	if (!machine_present() || !!outcome->ept_violations == expected)
		return true;
	ktap_diag("%lu EPT violations in PEBS writes, expected %s",
		  outcome->ept_violations, expected ? "some" : "none");
	return false;
}

bool pebs_trial_gives(const struct pebs_trial *trial, unsigned int records)
{
	struct pebs_outcome outcome = pebs_trial_run(trial);
	bool ok = outcome.host_counted;

	ok &= check_records(&trial->guest, &outcome, records);
	ok &= check_pmis(&trial->guest, &outcome, records);
	ok &= check_violations(&trial->guest, &outcome, records);
	return ok;
}
