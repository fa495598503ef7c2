// SPDX-License-Identifier: GPL-2.0
/*
 * The machine's one setting: whether counters freeze in SMM.
 *
 * Where the core PMU has a freeze_on_smi file we keep no copy of the setting,
 * but read and write it through that file's attribute. The two files can then
 * never differ. What we add is to make sure of the hardware.
 *
 * Lock order:
 *
 *	writer_lock
 *	  the built-in knob's mutex
 *	    cpu_hotplug_lock
 *	      text_lock
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/gfp.h>
#include <linux/mutex.h>
#include <linux/smp.h>

#include "compat/cpu.h"
#include "compat/pmu_bus.h"
#include "hardware.h"
#include "knob.h"

/* Serialises our writers, but not those of the built-in file. */
static DEFINE_MUTEX(writer_lock);

/* Guards @text, which is a page because that is what show() expects. */
static DEFINE_MUTEX(text_lock);
static char *text;

static struct device *builtin_dev;
static struct device_attribute *builtin_attr;

/* These two count only without a built-in knob. */
static bool own_setting;
static bool setting_at_load;

static enum cpuhp_state hotplug_state;
static bool frozen_before_sleep;

bool smi_knob_get(void)
{
	bool freeze;

	if (!builtin_attr)
		return READ_ONCE(own_setting);

	mutex_lock(&text_lock);
	freeze = builtin_attr->show(builtin_dev, builtin_attr, text) > 0 &&
		 text[0] == '1';
	mutex_unlock(&text_lock);
	return freeze;
}

static int store_setting(bool freeze)
{
	ssize_t result;

	if (!builtin_attr) {
		WRITE_ONCE(own_setting, freeze);
		return 0;
	}

	result = builtin_attr->store(builtin_dev, builtin_attr, freeze ? "1" : "0", 1);
	return result < 0 ? result : 0;
}

/* With IRQs off, like the kernel's other users of DEBUGCTL. */
static bool set_bit_here(bool freeze)
{
	u64 debugctl = __rdmsr(MSR_IA32_DEBUGCTLMSR);

	if (!!(debugctl & DEBUGCTLMSR_FREEZE_IN_SMM) != freeze)
		wrmsrq_safe(MSR_IA32_DEBUGCTLMSR, debugctl ^ DEBUGCTLMSR_FREEZE_IN_SMM);
	return smi_frozen_here() == freeze;
}

struct order {
	bool freeze;
	bool failed;
};

static void obey_here(void *data)
{
	struct order *order = data;

	if (!set_bit_here(order->freeze))
		WRITE_ONCE(order->failed, true);
}

/*
 * A writer of the built-in file changes the setting and then the CPUs. If it
 * does so after our last look it has the last word, and otherwise we have.
 */
static int enforce(void)
{
	struct order order;

	do {
		order = (struct order){ .freeze = smi_knob_get() };
		cpus_read_lock();
		on_each_cpu(obey_here, &order, true);
		cpus_read_unlock();
	} while (smi_knob_get() != order.freeze);

	return order.failed ? -EIO : 0;
}

int smi_knob_set(bool freeze)
{
	int err;

	if (smi_hardware.no_freeze)
		return -EOPNOTSUPP;

	mutex_lock(&writer_lock);
	err = store_setting(freeze) ?: enforce();
	mutex_unlock(&writer_lock);
	return err;
}

static void ask_here(void *answer)
{
	*(bool *)answer = smi_frozen_here();
}

void smi_knob_select(struct cpumask *cpus, bool frozen)
{
	unsigned int cpu;
	bool answer;

	cpus_read_lock();
	for_each_cpu(cpu, cpus) {
		if (smp_call_function_single(cpu, ask_here, &answer, true) ||
		    answer != frozen)
			cpumask_clear_cpu(cpu, cpus);
	}
	cpus_read_unlock();
}

/* The other CPUs go offline to sleep. This one would wake with the bit clear. */
void smi_knob_suspend(void)
{
	if (!smi_hardware.no_freeze)
		frozen_before_sleep = smi_frozen_here();
}

void smi_knob_resume(void)
{
	if (!smi_hardware.no_freeze)
		set_bit_here(frozen_before_sleep);
}

/* A writer that this misses is waiting for the hotplug lock. */
static int cpu_arrives(unsigned int cpu)
{
	struct order order = { .freeze = smi_knob_get() };

	smp_call_function_single(cpu, obey_here, &order, true);
	return 0;
}

static struct device_attribute *find_attribute(const struct pmu *pmu)
{
	const struct attribute_group **group;
	struct attribute **attr;

	for (group = pmu->attr_update; group && *group; group++) {
		for (attr = (*group)->attrs; attr && *attr; attr++) {
			if (!strcmp((*attr)->name, "freeze_on_smi"))
				return container_of(*attr, struct device_attribute, attr);
		}
	}
	return NULL;
}

/* The core PMUs of a hybrid CPU all show the same setting, so any of them will do. */
static void find_setting(const struct pmu *ours)
{
	static const char *const names[] = { "cpu", "cpu_core", "cpu_atom" };
	const struct pmu *core = NULL;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(names) && !core; i++)
		core = pmuext_builtin_pmu(ours, names[i]);
	if (core) {
		builtin_dev = core->dev;
		builtin_attr = find_attribute(core);
	}

	setting_at_load = smi_frozen_here();
	own_setting = setting_at_load;
}

int smi_knob_start(const struct pmu *ours)
{
	int state;

	if (smi_hardware.no_freeze)
		return 0;

	text = (char *)get_zeroed_page(GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	find_setting(ours);

	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN,
					  "pmuext/freeze_on_smi:online",
					  cpu_arrives, NULL);
	if (state < 0) {
		free_page((unsigned long)text);
		return state;
	}
	hotplug_state = state;
	return 0;
}

/* Leave the hardware as the built-in knob says, or else as it was found. */
void smi_knob_stop(void)
{
	if (smi_hardware.no_freeze)
		return;

	cpuhp_remove_state_nocalls(hotplug_state);
	own_setting = setting_at_load;
	enforce();
	free_page((unsigned long)text);
}
