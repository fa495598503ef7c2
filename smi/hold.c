// SPDX-License-Identifier: GPL-2.0
/*
 * A user's hold on the measuring. A hold is only counted; settle() then gives
 * each CPU what the counts ask for.
 *
 * Lock order:
 *
 *	pmus_srcu, which is read around event_init()
 *	  settle_lock
 *	    tracepoints_mutex
 *	      cpu_hotplug_lock
 *	        cpus_lock
 *	          the mutex of a CPU's perf context, for a counter
 *
 * perf can destroy an event under the mutex of a task's context, and a
 * tracepoint is enabled under tracepoints_mutex, so neither may settle. Yet
 * both must have had their effect when the system call returns, so the end of a
 * hold is deferred to then.
 */
#include <linux/cpu.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "compat/sleep.h"
#include "deferred.h"
#include "hold.h"
#include "meter.h"
#include "tap.h"

#define RETRY_JIFFIES	(HZ / 10)

struct smi_hold {
	struct pmuext_deferred end;
	struct file *file;
	int cpu;
	bool tracing;
};

static atomic_t holds, holds_on_all, holds_for_tracing;
static DEFINE_PER_CPU(atomic_t, holds_on_one);

/* Guards the taps, and @asleep. */
static DEFINE_MUTEX(settle_lock);
static bool asleep;

/* Guards the next four. */
static DEFINE_MUTEX(cpus_lock);
static bool measuring;
static bool tracing;
static DEFINE_PER_CPU(struct smi_setup, setups);
/* Why a CPU that is held has no counters. */
static DEFINE_PER_CPU(int, failures);

static enum cpuhp_state hotplug_state;

static void configure(unsigned int cpu, const struct smi_setup *setup)
{
	struct smi_setup *old = per_cpu_ptr(&setups, cpu);

	if (old->on == setup->on && old->traced == setup->traced &&
	    smi_counters_held(&old->counters) == smi_counters_held(&setup->counters))
		return;

	smi_meter_configure(cpu, setup);
	*old = *setup;
}

/* Lost counters are taken anew, which puts us last among the pinned events. */
static void settle_cpu(unsigned int cpu, bool wanted)
{
	struct smi_counters counters = per_cpu(setups, cpu).counters;
	struct smi_setup setup = { .on = wanted, .traced = wanted && tracing };
	int err = 0;

	lockdep_assert_held(&cpus_lock);

	if (!wanted || smi_counters_lost(&counters)) {
		configure(cpu, &setup);
		smi_counters_release(&counters);
	}
	if (wanted && !smi_counters_held(&counters))
		err = smi_counters_take(&counters, cpu);

	setup.counters = counters;
	configure(cpu, &setup);
	per_cpu(failures, cpu) = err;
}

static bool is_wanted(unsigned int cpu)
{
	return measuring && (atomic_read(&holds_on_all) ||
			     atomic_read(per_cpu_ptr(&holds_on_one, cpu)));
}

/* Returns the first failure on a CPU of @hold, which may be NULL. */
static int settle_cpus(const struct smi_hold *hold, int *culprit)
{
	unsigned int cpu;
	int err = 0;

	for_each_online_cpu(cpu) {
		settle_cpu(cpu, is_wanted(cpu));
		if (!err && hold && (hold->cpu == SMI_ALL_CPUS || hold->cpu == cpu)) {
			err = per_cpu(failures, cpu);
			*culprit = err ? cpu : SMI_ALL_CPUS;
		}
	}
	return err;
}

static void retry(struct work_struct *unused);
static DECLARE_DELAYED_WORK(retry_work, retry);

static void retry_later(void)
{
	queue_delayed_work(system_dfl_wq, &retry_work, RETRY_JIFFIES);
}

/* Whoever changes a count settles afterwards, so a stale one does no harm. */
static int settle(const struct smi_hold *hold, int *culprit)
{
	bool held, traced;
	int err;

	mutex_lock(&settle_lock);
	held = atomic_read(&holds) && !asleep;
	traced = atomic_read(&holds_for_tracing) && held;
	err = smi_taps_attach(held, traced);
	/* Every holder goes without meanwhile, and none may be there to hear of it. */
	if (err)
		retry_later();

	cpus_read_lock();
	mutex_lock(&cpus_lock);
	measuring = held && !err;
	tracing = traced;
	err = settle_cpus(hold, culprit) ?: err;
	mutex_unlock(&cpus_lock);
	cpus_read_unlock();

	/* Only now, because the last window needs its pauses timed too. */
	smi_taps_detach(held, traced);
	mutex_unlock(&settle_lock);
	return err;
}

static void count(const struct smi_hold *hold, int change)
{
	atomic_add(change, hold->cpu == SMI_ALL_CPUS ?
			   &holds_on_all : per_cpu_ptr(&holds_on_one, hold->cpu));
	if (hold->tracing)
		atomic_add(change, &holds_for_tracing);
	atomic_add(change, &holds);
}

static void end_hold(struct pmuext_deferred *end)
{
	struct smi_hold *hold = container_of(end, struct smi_hold, end);

	count(hold, -1);
	kfree(hold);
	settle(NULL, NULL);
}

static struct smi_hold *create_hold(int cpu, bool for_tracing)
{
	struct smi_hold *hold = kmalloc(sizeof(*hold), GFP_KERNEL);
	struct file *file;

	if (!hold)
		return ERR_PTR(-ENOMEM);

	file = pmuext_defer(&hold->end);
	if (IS_ERR(file)) {
		kfree(hold);
		return ERR_CAST(file);
	}

	*hold = (struct smi_hold){
		.end.run = end_hold, .file = file, .cpu = cpu, .tracing = for_tracing
	};
	count(hold, 1);
	return hold;
}

void smi_hold_put(struct smi_hold *hold)
{
	fput(hold->file);
}

struct smi_hold *smi_hold_get(int cpu, int *culprit)
{
	struct smi_hold *hold = create_hold(cpu, false);
	int err;

	*culprit = SMI_ALL_CPUS;
	if (IS_ERR(hold))
		return hold;

	err = settle(hold, culprit);
	if (err) {
		smi_hold_put(hold);
		return ERR_PTR(err);
	}
	return hold;
}

/* The end of a second hold does the settling that this one cannot. */
struct smi_hold *smi_hold_get_for_tracing(void)
{
	struct smi_hold *starter = create_hold(SMI_ALL_CPUS, false), *hold;

	if (IS_ERR(starter))
		return starter;

	hold = create_hold(SMI_ALL_CPUS, true);
	smi_hold_put(starter);
	return hold;
}

static void retry(struct work_struct *unused)
{
	settle(NULL, NULL);
}

/* Both run after perf's callback for a new CPU, and before that for a dying one. */
static int cpu_arrives(unsigned int cpu)
{
	mutex_lock(&cpus_lock);
	settle_cpu(cpu, is_wanted(cpu));
	mutex_unlock(&cpus_lock);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	mutex_lock(&cpus_lock);
	settle_cpu(cpu, false);
	mutex_unlock(&cpus_lock);
	return 0;
}

/* perf does not program the boot CPU's counters again after a sleep. */
static int follow_sleep(struct notifier_block *block, unsigned long step, void *unused)
{
	mutex_lock(&settle_lock);
	asleep = pmuext_sleep_begins(step);
	mutex_unlock(&settle_lock);

	settle(NULL, NULL);
	return NOTIFY_OK;
}

static struct notifier_block sleep_notifier = { .notifier_call = follow_sleep };

int smi_holds_start(void)
{
	int state, err;

	smi_meters_init(retry_later);

	err = smi_taps_start();
	if (err)
		return err;

	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pmuext/smm:online",
					  cpu_arrives, cpu_leaves);
	if (state < 0)
		return state;
	hotplug_state = state;

	err = register_pm_notifier(&sleep_notifier);
	if (err)
		cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}

/* Each hold keeps the module, so there is none. */
void smi_holds_stop(void)
{
	unregister_pm_notifier(&sleep_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_delayed_work_sync(&retry_work);
	smi_taps_stop();
}
