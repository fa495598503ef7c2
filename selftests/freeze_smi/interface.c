// SPDX-License-Identifier: GPL-2.0
/* Which events the smm PMU accepts, from whom, and the reason for each refusal. */
#include <errno.h>
#include <unistd.h>

#include "ktap.h"
#include "smm_meter.h"
#include "user.h"

static struct perf_event_attr attrs[SMM_NR_EVENTS];

static void check_refusal(const char *what, struct perf_event_attr attr, int error,
			  const char *reason)
{
	ktap_result(smm_refuses(&attr, THIS_TASK, ANY_CPU, error, reason), "%s is refused: %s",
		    what, reason);
}

#define CHECK_FIELD(field, value, error, reason) do {			\
	struct perf_event_attr attr = attrs[SMM_COUNT];			\
									\
	attr.field = (value);						\
	check_refusal(#field "=" #value, attr, error, reason);		\
} while (0)

static void test_bad_events(void)
{
	CHECK_FIELD(config, 6, EINVAL, "event: unknown; allowed: 0-5");
	CHECK_FIELD(config, 0x100000000, EINVAL, "event: unknown");
	CHECK_FIELD(config1, 1, EINVAL, "reserved; allowed: 0");
	CHECK_FIELD(exclude_user, 1, EINVAL, "SMIs cannot be filtered");
	CHECK_FIELD(config2, 1, EINVAL, "reserved; allowed: 0");
	CHECK_FIELD(exclude_host, 1, EINVAL, "SMIs cannot be filtered");
	CHECK_FIELD(sample_period, 1, EOPNOTSUPP, "record the tracepoint pmuext:smi");
	CHECK_FIELD(exclude_idle, 1, EINVAL, "SMIs cannot be filtered");
}

static bool counts_smis(void)
{
	int fd = event_open(&attrs[SMM_COUNT], THIS_TASK, ANY_CPU);
	bool exact = smi_now(3, SMI_SHORT).count == event_value(fd);

	close(fd);
	return exact;
}

static bool refuses_durations(int error, const char *reason)
{
	bool refused = true;

	for (int i = SMM_CYCLES; i < SMM_NR_EVENTS; i++) {
		refused &= smm_refuses(&attrs[i], THIS_TASK, ANY_CPU, error, reason) &&
			   smm_refuses(&attrs[i], THIS_TASK, ANY_CPU, error, smm_event_names[i]);
	}
	return refused;
}

static void test_unprivileged(void)
{
	user_drop_privilege();
	ktap_result(counts_smis(), "a user without privilege counts the SMIs of their own task");
	ktap_result(event_try_open(&attrs[SMM_COUNT], ANY_TASK, 0) == -EACCES,
		    "but not those of a CPU");
	ktap_result(refuses_durations(EACCES, "needs CAP_PERFMON"),
		    "and is refused each other event, with the reason");
	user_regain_privilege();
}

static void test_unfrozen(void)
{
	smm_set_knob(false);
	ktap_result(counts_smis(), "smi_count needs no freeze");
	ktap_result(refuses_durations(EOPNOTSUPP, "freeze_on_smi is 0"),
		    "at 0, each other event is refused with the reason");
	ktap_result(!smi_frozen_mask() && smm_file_is("freeze_on_smi", "0"),
		    "and none of them has changed the knob");

	smm_set_knob(true);
	machine_set("pmu.debugctl", 1, 0);
	ktap_result(refuses_durations(EOPNOTSUPP, "CPU 1 is not frozen; write 1") &&
		    smi_frozen_mask() == 1,
		    "so they are at 1, if a CPU has lost the bit");
	smm_set_knob(true);
}

int main(void)
{
	struct smm_counters before;

	smi_setup();
	pmuext_load_feature("freeze_smi");
	before = smm_counters_now();
	ktap_result(smm_file_is("last_rejection", ""), "at first there is no rejection");

	/* As perf opens them for a user without privilege. */
	for (int i = 0; i < SMM_NR_EVENTS; i++) {
		attrs[i] = smm_attr(i);
		attrs[i].exclude_kernel = 1;
		attrs[i].exclude_hv = 1;
		attrs[i].exclude_guest = 1;
	}
	test_bad_events();
	test_unprivileged();
	test_unfrozen();
	ktap_result(smm_counters_unchanged(&before) && !pmuext_try_unload(),
		    "no refusal keeps a counter, or the module");
	ktap_finish();
}
