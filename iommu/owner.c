// SPDX-License-Identifier: GPL-2.0
/* The CPU on which each IOMMU's events run. All of this is under the hotplug lock. */
#include <linux/cpu.h>
#include <linux/pci.h>
#include <linux/sched/isolation.h>

#include "meter.h"
#include "owner.h"
#include "perf_context.h"

#define NO_CPU	UINT_MAX

static struct list_head *owned_units;
static enum cpuhp_state hotplug_state;

/* To disturb an isolated CPU is worse than to read registers from afar. */
static unsigned int fitness(const struct amdvi_unit *unit, unsigned int cpu)
{
	bool local = cpu_to_node(cpu) == dev_to_node(&unit->hardware.pci->dev);
	bool ordinary;

	rcu_read_lock();
	ordinary = housekeeping_test_cpu(cpu, HK_TYPE_DOMAIN) &&
		   housekeeping_test_cpu(cpu, HK_TYPE_TIMER);
	rcu_read_unlock();
	return 1 + local + 2 * ordinary;
}

/* IOMMUs are dealt out among the fittest, so that no CPU has to serve them all. */
static unsigned int choose(const struct amdvi_unit *unit, unsigned int leaving)
{
	unsigned int cpu, best = 0, candidates = 0, first = 0, turn;

	for_each_online_cpu(cpu) {
		unsigned int fit = cpu == leaving ? 0 : fitness(unit, cpu);

		if (fit > best) {
			best = fit;
			candidates = 0;
			first = cpu;
		}
		candidates += fit == best;
	}

	turn = unit->number % candidates;
	for_each_online_cpu(cpu) {
		if (cpu != leaving && fitness(unit, cpu) == best && !turn--)
			return cpu;
	}
	/* A cpuset has isolated some of them meanwhile. */
	return first;
}

static int cpu_arrives(unsigned int cpu)
{
	struct amdvi_unit *unit;

	list_for_each_entry(unit, owned_units, node) {
		if (fitness(unit, cpu) > fitness(unit, unit->cpu))
			amdvi_meters_move(unit, unit->cpu, cpu);
	}
	return 0;
}

/* An event that was opened during a move can be on a CPU that is not the owner. */
static int cpu_leaves(unsigned int cpu)
{
	struct amdvi_unit *unit;

	list_for_each_entry(unit, owned_units, node) {
		if (unit->cpu == cpu)
			amdvi_meters_move(unit, cpu, choose(unit, cpu));
		else if (pmuext_pmu_has_events(&unit->own.pmu, cpu))
			amdvi_meters_move(unit, cpu, unit->cpu);
	}
	return 0;
}

int amdvi_owners_start(struct list_head *units)
{
	struct amdvi_unit *unit;
	int state;

	owned_units = units;

	cpus_read_lock();
	list_for_each_entry(unit, units, node)
		WRITE_ONCE(unit->cpu, choose(unit, NO_CPU));
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN,
						     "pmuext/amd_iommu:online",
						     cpu_arrives, cpu_leaves);
	cpus_read_unlock();

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void amdvi_owners_stop(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
