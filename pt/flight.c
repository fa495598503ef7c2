// SPDX-License-Identifier: GPL-2.0
/* The flight recorder: turning it on and off. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/capability.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "claim.h"
#include "flight.h"
#include "flight_fault.h"
#include "flight_ring.h"
#include "rejection.h"

/*
 * A decoder has other code than was traced. With the address of every return in
 * the trace, it can check itself at each, and go on from there if it was wrong.
 * A PSB period of 0 is the shortest, which wastes the least of a ring.
 */
#define FLIGHT_CTL	(RTIT_CTL_TOPA | RTIT_CTL_OS | RTIT_CTL_BRANCH_EN | RTIT_CTL_DISRETC)

static bool on_at_load;
module_param_named(flight_recorder, on_at_load, bool, 0444);
MODULE_PARM_DESC(flight_recorder,
		 "Trace the kernel, and log the last branches at an oops or panic (default: off)");

/* Guards the next. Under it come the locks of hooks.c and claim.c. */
static DEFINE_MUTEX(flight_lock);

/* NULL while the recorder is off. */
static struct pt_claim *claim;

static int start_recording(const struct pt_claim *new_claim)
{
	int err = pt_rings_start(new_claim);

	if (err)
		return err;

	err = pt_faults_arm();
	if (err)
		pt_rings_stop();
	return err;
}

static int turn_on(void)
{
	struct pt_claim *new_claim;
	int err;

	if (pt_faults_are_secret())
		return pt_reject(-EPERM,
			"lockdown: the flight recorder logs kernel addresses, which confidentiality forbids");

	new_claim = pt_claim_create_sole(FLIGHT_CTL);
	if (IS_ERR(new_claim))
		return PTR_ERR(new_claim);

	err = start_recording(new_claim);
	if (err)
		pt_claim_end_sole(new_claim);
	else
		WRITE_ONCE(claim, new_claim);
	return err;
}

static void turn_off(void)
{
	pt_faults_disarm();
	pt_rings_stop();
	pt_claim_end_sole(claim);
	WRITE_ONCE(claim, NULL);
}

static int set_recorder(bool on)
{
	int err = 0;

	mutex_lock(&flight_lock);
	if (on && !claim)
		err = turn_on();
	else if (!on && claim)
		turn_off();
	mutex_unlock(&flight_lock);
	return err;
}

static ssize_t flight_recorder_show(struct kobject *kobj, struct kobj_attribute *attr,
				    char *buf)
{
	return sysfs_emit(buf, "%d\n", !!READ_ONCE(claim));
}

static ssize_t flight_recorder_store(struct kobject *kobj, struct kobj_attribute *attr,
				     const char *buf, size_t count)
{
	bool on;

	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	return kstrtobool(buf, &on) ?: set_recorder(on) ?: count;
}

static ssize_t flight_recorder_cpus_show(struct kobject *kobj, struct kobj_attribute *attr,
					 char *buf)
{
	cpumask_var_t running;
	unsigned int cpu;
	ssize_t length;

	if (!zalloc_cpumask_var(&running, GFP_KERNEL))
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		if (pt_ring_is_running(cpu))
			__cpumask_set_cpu(cpu, running);
	}
	length = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(running));
	free_cpumask_var(running);
	return length;
}

static ssize_t flight_recorder_dumps_show(struct kobject *kobj, struct kobj_attribute *attr,
					  char *buf)
{
	return sysfs_emit(buf, "%u\n", pt_faults_dumps());
}

static struct kobj_attribute knob_attr = __ATTR_RW(flight_recorder);
static struct kobj_attribute cpus_attr = __ATTR_RO(flight_recorder_cpus);
static struct kobj_attribute dumps_attr = __ATTR_RO(flight_recorder_dumps);

static struct attribute *flight_attrs[] = {
	&knob_attr.attr,
	&cpus_attr.attr,
	&dumps_attr.attr,
	NULL
};

const struct attribute_group pt_flight_group = { .attrs = flight_attrs };

void pt_flight_start(void)
{
	int err;

	pt_faults_prepare();
	err = set_recorder(on_at_load);
	if (err)
		pr_warn("the flight recorder stays off (%pe); see intel_pt/last_rejection\n",
			ERR_PTR(err));
}

void pt_flight_stop(void)
{
	set_recorder(false);
	pt_faults_release();
}
