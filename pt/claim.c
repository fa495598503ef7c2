// SPDX-License-Identifier: GPL-2.0
/*
 * The right to trace with one configuration, which has been shown to work.
 *
 * Lock order:
 *
 *	pmus_srcu, which is read around event_init()
 *	  cpu_hotplug_lock
 *	    claims_lock
 *	      the mutex of a CPU's perf context, for a guard
 *
 * perf can destroy an event under the mutex of a task's context, where none of
 * these may be taken. Yet the built-in driver must be usable as soon as close()
 * returns, so the end of a claim is deferred to then.
 */
#include <linux/cpu.h>
#include <linux/fs.h>
#include <linux/slab.h>

#include "claim.h"
#include "config.h"
#include "cpus.h"
#include "hooks.h"
#include "rejection.h"

/* Guards the next two, and serialises the calls into cpus.c. */
static DEFINE_MUTEX(claims_lock);
static LIST_HEAD(claims);
static bool allowed;

static enum cpuhp_state hotplug_state;

/* The result of each CPU's last trial. */
static DEFINE_PER_CPU(int, verdict);

static bool concerns(const struct pt_claim *claim, unsigned int cpu)
{
	return claim->cpu < 0 || claim->cpu == cpu;
}

static void try_here(void *data)
{
	struct pt_claim *claim = data;
	int err = pt_cpu_try(claim->ctl);

	if (!err)
		cpumask_set_cpu(smp_processor_id(), claim->cpus);
	__this_cpu_write(verdict, err);
}

/* A claim that fails on a CPU that came later goes on without it. */
static int enlist_cpu(unsigned int cpu, const char **why)
{
	struct pt_claim *claim;
	int err;

	if (pt_cpu_is_attached(cpu))
		return 0;

	err = pt_cpu_take(cpu, why);
	if (err)
		return err;

	list_for_each_entry(claim, &claims, node) {
		cpumask_clear_cpu(cpu, claim->cpus);
		if (concerns(claim, cpu))
			smp_call_function_single(cpu, try_here, claim, true);
		cond_resched();
	}
	pt_cpu_attach(cpu);
	return 0;
}

static void release_cpus_if_unclaimed(void)
{
	unsigned int cpu;

	if (list_empty(&claims)) {
		for_each_online_cpu(cpu)
			pt_cpu_release(cpu);
	}
}

static int reject_cpu(int err, unsigned int cpu, const char *why)
{
	if (why)
		return pt_reject(err, "%s: CPU %u %s",
				 err == -EBUSY ? "busy" : "cpu", cpu, why);
	if (err == -EBUSY)
		return pt_reject(err,
			"busy: the built-in intel_pt driver, LBR or BTS is in use");
	return pt_reject(err, "cpu: cannot lock the built-in driver out of CPU %u (%pe)",
			 cpu, ERR_PTR(err));
}

static int enlist_cpus(const struct pt_claim *claim)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		const char *why;
		int err = enlist_cpu(cpu, &why);

		/* A CPU's own troubles matter only to events that can run there. */
		if (err && (!why || concerns(claim, cpu)))
			return reject_cpu(err, cpu, why);
	}
	return 0;
}

static int check_caps(u64 ctl, const struct pt_caps *caps)
{
	struct pt_reason reason;
	int err = pt_config_check(ctl, caps, &reason);

	return err ? pt_reject(err, "%s", reason.text) : 0;
}

/* Each field is good, but the hardware may fault on them together. */
static int try_everywhere(struct pt_claim *claim)
{
	unsigned int cpu;

	if (claim->cpu < 0)
		on_each_cpu(try_here, claim, true);
	else if (cpu_online(claim->cpu))
		smp_call_function_single(claim->cpu, try_here, claim, true);

	for_each_online_cpu(cpu) {
		int err = concerns(claim, cpu) ? per_cpu(verdict, cpu) : 0;

		if (err == -EBUSY)
			return reject_cpu(err, cpu, PT_WHY_VMX);
		if (err)
			return pt_reject(err,
				"config=%#llx: CPU %u faults on this combination; allowed: fewer of its terms",
				pt_config_of(claim->ctl), cpu);
	}
	return 0;
}

static int check_company(const struct pt_claim *claim)
{
	const struct pt_claim *other = list_first_entry_or_null(&claims, struct pt_claim, node);

	if (other && other->sole)
		return pt_reject(-EBUSY,
			"busy: the flight recorder is on; run 'pmuext flight off', or write 0 to /sys/kernel/pmuext/intel_pt/flight_recorder");
	if (other && claim->sole)
		return pt_reject(-EBUSY,
			"busy: perf has an event or a buffer of this PMU; the flight recorder needs it alone");
	return 0;
}

static int admit(struct pt_claim *claim)
{
	struct pt_caps caps;
	int err;

	lockdep_assert_held(&claims_lock);

	err = check_company(claim) ?: enlist_cpus(claim);
	if (err)
		return err;

	pt_cpus_caps(&caps);
	err = check_caps(claim->ctl, &caps) ?: try_everywhere(claim);
	if (!err)
		list_add(&claim->node, &claims);
	return err;
}

static void lock_all(void)
{
	cpus_read_lock();
	mutex_lock(&claims_lock);
}

static void unlock_all(void)
{
	mutex_unlock(&claims_lock);
	cpus_read_unlock();
}

static void free_claim(struct pt_claim *claim)
{
	free_cpumask_var(claim->cpus);
	kfree(claim);
}

/* Also for one that was not admitted. */
static void end_claim(struct pt_claim *claim)
{
	lock_all();
	list_del(&claim->node);
	release_cpus_if_unclaimed();
	unlock_all();

	pt_hooks_put();
	free_claim(claim);
}

static void run_end(struct pmuext_deferred *end)
{
	end_claim(container_of(end, struct pt_claim, end));
}

static int begin_claim(struct pt_claim *claim)
{
	int err;

	lock_all();
	err = admit(claim);
	unlock_all();
	if (err || claim->sole)
		return err;

	claim->end.run = run_end;
	claim->file = pmuext_defer(&claim->end);
	return PTR_ERR_OR_ZERO(claim->file);
}

static struct pt_claim *alloc_claim(u64 ctl, int cpu)
{
	struct pt_claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);

	if (!claim || !zalloc_cpumask_var(&claim->cpus, GFP_KERNEL_ACCOUNT)) {
		kfree(claim);
		return NULL;
	}
	claim->ctl = ctl;
	claim->cpu = cpu;
	INIT_LIST_HEAD(&claim->node);
	return claim;
}

static struct pt_claim *create_claim(u64 ctl, int cpu, bool sole)
{
	struct pt_claim *claim;
	struct pt_caps caps;
	int err;

	if (!READ_ONCE(allowed))
		return ERR_PTR(pt_reject(-EBUSY, "busy: the module is still loading"));

	/* What can be refused without disturbing anybody is. */
	err = pt_cpus_caps(&caps) ? check_caps(ctl, &caps) : 0;
	if (err)
		return ERR_PTR(err);

	claim = alloc_claim(ctl, cpu);
	if (!claim)
		return ERR_PTR(-ENOMEM);
	claim->sole = sole;

	err = pt_hooks_get();
	if (err) {
		free_claim(claim);
		return ERR_PTR(err);
	}

	err = begin_claim(claim);
	if (err) {
		end_claim(claim);
		return ERR_PTR(err);
	}
	return claim;
}

struct pt_claim *pt_claim_create(u64 ctl, int cpu)
{
	return create_claim(ctl, cpu, false);
}

struct pt_claim *pt_claim_create_sole(u64 ctl)
{
	return create_claim(ctl, -1, true);
}

void pt_claim_end_sole(struct pt_claim *claim)
{
	end_claim(claim);
}

struct pt_claim *pt_claim_get(struct pt_claim *claim)
{
	get_file(claim->file);
	return claim;
}

void pt_claim_put(struct pt_claim *claim)
{
	fput(claim->file);
}

/* If the CPU is busy, the next claim tries again. */
static void greet_cpu(unsigned int cpu)
{
	const char *why;

	if (!list_empty(&claims)) {
		enlist_cpu(cpu, &why);
	} else {
		pt_cpu_take(cpu, &why);
		pt_cpu_release(cpu);
	}
}

/* Both run after perf's callback for a new CPU, and before that for a dying one. */
static int cpu_arrives(unsigned int cpu)
{
	mutex_lock(&claims_lock);
	pt_cpu_add(cpu);
	if (allowed)
		greet_cpu(cpu);
	mutex_unlock(&claims_lock);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	mutex_lock(&claims_lock);
	pt_cpu_release(cpu);
	pt_cpu_remove(cpu);
	mutex_unlock(&claims_lock);
	return 0;
}

int pt_claims_start(void)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmuext/intel_pt:online",
				      cpu_arrives, cpu_leaves);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void pt_claims_allow(const struct pmu *pmu, int builtin_type)
{
	unsigned int cpu;

	lock_all();
	pt_cpus_settle(pmu, builtin_type);
	for_each_online_cpu(cpu)
		greet_cpu(cpu);
	WRITE_ONCE(allowed, true);
	unlock_all();
}

/* The recorder is off and any other claim holds the module, so no CPU is taken. */
void pt_claims_stop(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
