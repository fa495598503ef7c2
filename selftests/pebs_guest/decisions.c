// SPDX-License-Identifier: GPL-2.0
/* The scheduler's events say what was decided, to the vCPU's thread and to its CPU. */
#include <unistd.h>

#include "event.h"
#include "ktap.h"
#include "module.h"
#include "pebs_trial.h"

enum { PLACED, HOST_MOVED, YIELD_PINNED, YIELD_SLICE, HOST_DEFERRED, CONSTRAINT_EMPTY, NR_EVENTS };

/* The retry timer repeats some decisions. */
#define SOME	(-1)

static const char *const aliases[NR_EVENTS] = {
	"placed", "host_moved", "yield_pinned", "yield_slice", "host_deferred", "constraint_empty",
};

static const struct scene {
	const char *name;
	struct guest_pebs guest;
	enum host_load host;
	int expected[NR_EVENTS];
} scenes[] = {
	{ "a free counter", { .events[2] = EVENT_BRANCHES }, HOST_ONE_EVENT,
	  { [PLACED] = 1 } },
	{ "a counter that a host event can leave", { .events[0] = EVENT_BRANCHES },
	  HOST_ONE_EVENT, { [PLACED] = 1, [HOST_MOVED] = 1 } },
	{ "a counter that pinned events need", { .events[0] = EVENT_BRANCHES },
	  HOST_FOUR_LOADS, { [YIELD_PINNED] = SOME } },
	{ "a counter that the event cannot use", { .events[5] = EVENT_LOADS }, HOST_IDLE,
	  { [CONSTRAINT_EMPTY] = 1 } },
	{ "no PEBS", {}, HOST_ONE_EVENT, {} },
};

static int on_task[NR_EVENTS], on_cpu[NR_EVENTS];
static uint64_t before[NR_EVENTS];

static void mark(void)
{
	for (int i = 0; i < NR_EVENTS; i++)
		before[i] = event_value(on_task[i]);
}

static bool counted(const int expected[NR_EVENTS])
{
	bool ok = true;

	for (int i = 0; i < NR_EVENTS; i++) {
		uint64_t total = event_value(on_task[i]), cpu_total = event_value(on_cpu[i]);
		int count = total - before[i];

		if (total == cpu_total && (expected[i] == SOME ? count : count == expected[i]))
			continue;
		ktap_diag("%s: %d, of %lu; the CPU has %lu", aliases[i], count, total, cpu_total);
		ok = false;
	}
	return ok;
}

static void test_scene(const struct scene *scene)
{
	struct vm *vm = vm_create(1);
	struct host_events host;

	host_events_open(&host, scene->host);
	mark();
	guest_pebs_start(&vm->vcpus[0], &scene->guest);
	ktap_result(counted(scene->expected), "%s", scene->name);
	host_events_close(&host);
	vm_destroy(vm);
}

/* The vCPU's event is placed as the thread comes in, before its watchers start. */
static void test_at_switch(void)
{
	const struct guest_pebs guest = { .events[5] = EVENT_LOADS };
	const int expected[NR_EVENTS] = { [CONSTRAINT_EMPTY] = 1 };
	struct vm *vm = vm_create(1);

	guest_pebs_start(&vm->vcpus[0], &guest);
	mark();
	usleep(1000);
	vcpu_call(&vm->vcpus[0], guest_exits, 1, 0);
	ktap_result(counted(expected), "a decision at a context switch counts for the thread");
	vm_destroy(vm);
}

int main(void)
{
	pebs_trial_setup();
	pmuext_load_feature("pebs_guest");
	for (int i = 0; i < NR_EVENTS; i++) {
		on_task[i] = pebs_trial_open(aliases[i], THIS_TASK, ANY_CPU);
		on_cpu[i] = pebs_trial_open(aliases[i], ANY_TASK, TRIAL_CPU);
	}

	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		test_scene(&scenes[i]);
	test_at_switch();

	for (int i = 0; i < NR_EVENTS; i++) {
		close(on_task[i]);
		close(on_cpu[i]);
	}
	ktap_finish();
}
