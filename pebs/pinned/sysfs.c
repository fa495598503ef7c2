// SPDX-License-Identifier: GPL-2.0
/* The files in /sys/kernel/pmuext/pebs_guest/pinned. */
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/string.h>

#include "permit.h"
#include "pinned.h"
#include "pmi.h"
#include "vm.h"

#define PAGE_KB		(PAGE_SIZE / SZ_1K)

/* The process of the thread that @text names, in the writer's namespace. */
static struct pid *get_process(const char *text)
{
	struct pid *process = ERR_PTR(-ESRCH);
	struct task_struct *thread;
	pid_t number;

	if (!capable(CAP_SYS_ADMIN))
		return ERR_PTR(-EPERM);
	if (kstrtoint(skip_spaces(text), 10, &number) || number <= 0)
		return ERR_PTR(-EINVAL);

	rcu_read_lock();
	thread = pid_task(find_vpid(number), PIDTYPE_PID);
	if (thread && thread->flags & PF_KTHREAD)
		process = ERR_PTR(-EINVAL);
	else if (thread && atomic_read(&thread->signal->live))
		process = get_pid(task_tgid(thread)) ?: process;
	rcu_read_unlock();
	return process;
}

static ssize_t allow_store(struct kobject *kobj, struct kobj_attribute *attr,
			   const char *buf, size_t count)
{
	struct pid *process = get_process(buf);
	int err;

	if (IS_ERR(process))
		return PTR_ERR(process);

	/* Until then the features that start later have the BTF. */
	err = READ_ONCE(THIS_MODULE->state) == MODULE_STATE_COMING ? -EBUSY : pinned_allow(process);
	put_pid(process);
	return err ?: count;
}

static ssize_t deny_store(struct kobject *kobj, struct kobj_attribute *attr,
			  const char *buf, size_t count)
{
	struct pid *process = get_process(buf);

	if (IS_ERR(process))
		return PTR_ERR(process);

	pinned_deny(process);
	put_pid(process);
	return count;
}

struct totals {
	unsigned int vms, armed, losses, obstacles;
	unsigned long ram, unlocked;
};

static struct totals add_up(const struct pid *process)
{
	struct totals sum = {};
	struct pinned_vm *vm;
	unsigned int bucket;

	pinned_for_each_vm(vm, bucket) {
		if (vm->owner != process)
			continue;
		sum.vms++;
		sum.armed += bitmap_weight(vm->armed, KVM_MAX_VCPUS);
		sum.losses += READ_ONCE(vm->losses);
		sum.obstacles |= READ_ONCE(vm->obstacles);
		sum.ram += READ_ONCE(vm->ram);
		sum.unlocked += READ_ONCE(vm->unlocked);
	}
	if (!sum.vms || sum.obstacles & (PINNED_WAITING | PINNED_DENIED))
		sum.obstacles = PINNED_WAITING;
	return sum;
}

static int show_obstacles(char *buf, int len, unsigned int obstacles)
{
	static const char *const names[] = {
		[ilog2(PINNED_WAITING)] = "waiting",
		[ilog2(PINNED_MMU)] = "mmu",
		[ilog2(PINNED_UNLOCKED)] = "unlocked",
		[ilog2(PINNED_LOGGED)] = "logged",
		[ilog2(PINNED_UNMAPPED)] = "unmapped",
		[ilog2(PINNED_STUCK)] = "stuck",
		[ilog2(PINNED_NESTED)] = "nested",
	};
	unsigned long left = obstacles & (BIT(ARRAY_SIZE(names)) - 1);

	if (!left)
		return len + sysfs_emit_at(buf, len, "none\n");

	for (; left; left &= left - 1)
		len += sysfs_emit_at(buf, len, "%s%c", names[__ffs(left)],
				     is_power_of_2(left) ? '\n' : ',');
	return len;
}

/* No line is longer than 128 bytes, so they all fit. */
static ssize_t processes_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct pinned_permit *permit;
	unsigned int bucket;
	int len = 0;

	rcu_read_lock();
	hash_for_each_rcu(pinned_permits, bucket, permit, node) {
		pid_t number = pid_vnr(permit->process);
		struct totals sum = add_up(permit->process);

		if (!number || !pinned_process_lives(permit->process))
			continue;
		len += sysfs_emit_at(buf, len, "%d %u %lu %lu %u %u ", number, sum.vms,
				     sum.ram * PAGE_KB, sum.unlocked * PAGE_KB, sum.armed,
				     sum.losses);
		len = show_obstacles(buf, len, sum.obstacles);
	}
	rcu_read_unlock();
	return len;
}

static ssize_t max_pmi_rate_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(pinned_max_pmi_rate));
}

static ssize_t max_pmi_rate_store(struct kobject *kobj, struct kobj_attribute *attr,
				  const char *buf, size_t count)
{
	unsigned int rate;
	int err;

	err = kstrtouint(skip_spaces(buf), 10, &rate);
	if (err)
		return err;
	if (rate < PINNED_MIN_PMI_RATE)
		return -ERANGE;

	WRITE_ONCE(pinned_max_pmi_rate, rate);
	return count;
}

static struct kobj_attribute allow_attr = __ATTR_WO(allow);
static struct kobj_attribute deny_attr = __ATTR_WO(deny);
static struct kobj_attribute processes_attr = __ATTR_RO_MODE(processes, 0400);
static struct kobj_attribute max_pmi_rate_attr = __ATTR_RW(max_pmi_rate);

static struct attribute *attrs[] = {
	&allow_attr.attr,
	&deny_attr.attr,
	&processes_attr.attr,
	&max_pmi_rate_attr.attr,
	NULL
};

const struct attribute_group pinned_group = {
	.name = "pinned",
	.attrs = attrs,
};
