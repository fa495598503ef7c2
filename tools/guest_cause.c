// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <limits.h>
#include <string.h>

#include "guest_cause.h"
#include "util.h"

const struct guest_explanation guest_explanations[] = {
	{
		.cause = "host_pebs",
		.label = "a precise host event",
		.advice.id = "host_precise_event",
		.advice.problem = "A precise host event, as of a plain 'perf record', stops guest PEBS on its CPU.",
		.advice.remedy = "End it, keep it off the vCPUs' CPUs with -C, or name an event without ':p'.",
		.needs_cpus = true,
	}, {
		.cause = "cross_mapped",
		.clue = GUEST_OBSERVE_MODE,
		.label = "observe mode",
		.advice.id = "observe_mode",
		.advice.problem = "In observe mode, perf may put a guest's event on a counter that it did not choose.",
		.advice.remedy = "As root, write 'dedicate' to " PMUEXT_SYSFS "/pebs_guest/mode.",
	}, {
		.cause = "cross_mapped",
		.clue = GUEST_YIELDED_TO_PINNED,
		.label = "pinned host events",
		.advice.id = "pinned_host_events",
		.advice.problem = "Pinned host events need the counter that the guest chose, and always win.",
		.advice.remedy = "End one, drop its ':D', or keep it off the vCPUs' CPUs.",
	}, {
		.cause = "cross_mapped",
		.clue = GUEST_YIELDED_A_TURN,
		.label = "taking turns with host events",
		.advice.id = "taking_turns",
		.advice.problem = "Flexible host events need the counter that the guest chose, so they take turns.",
		.advice.remedy = "Count fewer events at once on the host, or keep them off the vCPUs' CPUs.",
	}, {
		.cause = "cross_mapped",
		.label = "being on another counter",
		.advice.id = "cross_mapped",
		.advice.problem = "The guest's event was on another counter, and no host event is known to be why.",
		.advice.remedy = "Measure again: this is brief after host events end or the mode changes.",
	}, {
		.cause = "unscheduled",
		.label = "having no counter",
		.advice.id = "no_counter",
		.advice.problem = "Pinned host events leave the guest's event no counter, or perf throttled it.",
		.advice.remedy = "Pin fewer host events (':D'), or sample less often in the guest.",
	}, {
		.cause = "no_event",
		.label = "an event filter or refusal",
		.advice.id = "event_filtered",
		.advice.problem = "The VM's PMU event filter forbids the guest's event, or the host's perf refused it.",
		.advice.remedy = "Allow the event in the VMM's filter, or sample another in the guest.",
	}, {
		.cause = "unsupported",
		.label = "a counter that the event cannot use",
		.advice.id = "counter_not_allowed",
		.advice.problem = "The host does not allow the guest's event on the counter that the guest chose.",
		.advice.remedy = "Give the VM the host's CPU model, or use another counter in the guest.",
	}, {
		.cause = "unsafe_memory",
		.label = "no permission, or unsafe memory",
		.advice.id = "unsafe_memory",
		.advice.problem = "On this CPU, a VM has PEBS only while it is allowed and all its RAM is locked and mapped.",
		.advice.remedy = "Run 'pmuext pinned check PID' to see what is missing.",
	}, {
		.label = "a cause that this command does not know",
		.advice.id = "unknown_cause",
		.advice.problem = "The loaded module is newer than this command.",
		.advice.remedy = "Use the command that came with it.  Meanwhile, --json names the cause.",
	},
};

static_assert(ARRAY_SIZE(guest_explanations) <= LONG_WIDTH, "each needs a bit");

unsigned long guest_explain(const char *cause, unsigned int clues)
{
	unsigned long found = 0;
	size_t i;

	for (i = 0; guest_explanations[i].cause; i++) {
		const struct guest_explanation *row = &guest_explanations[i];

		if (!strcmp(row->cause, cause) && (row->clue ? row->clue & clues : !found))
			found |= 1UL << i;
	}
	return found ?: 1UL << i;
}

bool guest_cause_needs_cpus(const char *cause)
{
	for (const struct guest_explanation *row = guest_explanations; row->cause; row++)
		if (row->needs_cpus && !strcmp(row->cause, cause))
			return true;
	return false;
}
