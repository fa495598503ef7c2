// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel tells only its own driver: PMIs, VMXON, and its end. It makes
 * these calls even if that driver never started.
 *
 * The PMI shares its vector and its status register with the counters, and the
 * kernel's handler acknowledges it whoever traces. A handler of ours could only
 * guess, at every NMI, whether that had been one. So we have none: the kernel's
 * claims the NMI and unmasks the vector, and we hook the call that it makes.
 */
#include <linux/mutex.h>
#include <linux/panic_notifier.h>
#include <linux/reboot.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "compat/sleep.h"
#include "flight_ring.h"
#include "guard.h"
#include "hook.h"
#include "hooks.h"
#include "probe.h"
#include "rejection.h"
#include "trace.h"

/*
 * Disarming waits for RCU grace periods, which close() should not, and the next
 * open often follows at once.
 */
#define LINGER	HZ

static void notrace on_pmi(unsigned long ip, unsigned long parent_ip,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	pmuext_pt_interrupt();
}

static void block_this_cpu(enum pt_block block)
{
	pt_trace_block(block);
	pt_ring_block(block);
}

static void unblock_this_cpu(enum pt_block block)
{
	pt_trace_unblock(block);
	pt_ring_unblock(block);
}

/* On the CPU, before VMXON and after VMXOFF; in some kernels, also on the way down. */
static void notrace on_vmx(unsigned long ip, unsigned long parent_ip,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	int on = pmuext_hook_args(fregs)->di;
	unsigned long flags;

	if (!on && (in_nmi() || oops_in_progress))
		return;

	local_irq_save(flags);
	if (!on)
		unblock_this_cpu(PT_BLOCK_VMX);
	else if (!pt_traces_under_vmx())
		block_this_cpu(PT_BLOCK_VMX);
	local_irq_restore(flags);
}

static void halt_this_cpu(void *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	pt_trace_halt();
	pt_ring_halt();
	local_irq_restore(flags);
}

static void notrace on_cpu_stop(unsigned long ip, unsigned long parent_ip,
				struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	halt_this_cpu(NULL);
}

static int refuse_event(struct perf_event *event)
{
	return -EBUSY;
}

/* The last point at which perf lets a new event be refused. */
static void notrace on_new_event(unsigned long ip, unsigned long parent_ip,
				 struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct pt_regs *args = pmuext_hook_args(fregs);

	if (pt_guards_refuse((struct perf_event *)args->di))
		args->ip = (unsigned long)refuse_event;
}

static struct pmuext_hook hooks[] = {
	{ .function = "intel_pt_interrupt", .signature = "", .ops.func = on_pmi },
	{ .function = "intel_pt_handle_vmx", .signature = "i", .ops.func = on_vmx },
	/* Each CPU, on the way to a crash kernel. */
	{ .function = "cpu_emergency_stop_pt", .signature = "", .ops.func = on_cpu_stop },
	/* Each other CPU, in a panic without one. */
	{ .function = "stop_this_cpu", .signature = "v", .ops.func = on_cpu_stop },
	{
		.function = "security_perf_event_alloc",
		.signature = "p",
		.ops = { .func = on_new_event, .flags = FTRACE_OPS_FL_IPMODIFY },
	},
};

static int on_panic(struct notifier_block *block, unsigned long action, void *data)
{
	halt_this_cpu(NULL);
	return NOTIFY_DONE;
}

/* Also before a kexec, whose new kernel a trace would overwrite. */
static int on_reboot(struct notifier_block *block, unsigned long action, void *data)
{
	on_each_cpu(halt_this_cpu, NULL, true);
	return NOTIFY_DONE;
}

static void suspend_this_cpu(void *unused)
{
	block_this_cpu(PT_BLOCK_SUSPEND);
}

static void resume_this_cpu(void *unused)
{
	unblock_this_cpu(PT_BLOCK_SUSPEND);
}

/* Sleep clears the registers, and the boot CPU has no hotplug to say so. */
static int on_sleep(struct notifier_block *block, unsigned long action, void *data)
{
	on_each_cpu(pmuext_sleep_begins(action) ? suspend_this_cpu : resume_this_cpu, NULL, true);
	return NOTIFY_DONE;
}

static struct notifier_block panic_block = {
	.notifier_call = on_panic,
	.priority = INT_MAX,
};

static struct notifier_block reboot_block = { .notifier_call = on_reboot };
static struct notifier_block sleep_block = { .notifier_call = on_sleep };

/* Guards the next two. Under it come ftrace's locks, and those of a guard. */
static DEFINE_MUTEX(hooks_lock);
static unsigned int users;

/*
 * Set while the hooks are armed. The kernel's NMI handler does nothing unless it
 * has an event somewhere, on any CPU, so this is one of the core PMU.
 */
static struct perf_event *nmi_guard;

/* On a hybrid machine, only some CPUs have the PMU that this type means. */
static struct perf_event *create_nmi_guard(void)
{
	struct perf_event *guard = ERR_PTR(-ENODEV);
	int cpu;

	for_each_online_cpu(cpu) {
		guard = pt_guard_core(cpu);
		if (!IS_ERR(guard))
			break;
	}
	return guard;
}

int pt_arm(struct pmuext_hook *some, size_t count)
{
	const struct pmuext_hook *refused;
	int err = pmuext_hooks_arm(some, count, &refused);

	if (err)
		pt_reject(err, "ftrace: cannot hook %s (%pe); kernel.ftrace_enabled must be 1",
			  refused->function, ERR_PTR(err));
	return err;
}

static int arm(void)
{
	struct perf_event *guard = create_nmi_guard();
	int err;

	if (IS_ERR(guard))
		return pt_reject(-EBUSY,
			"busy: the core PMU, which delivers the PMI, takes no event (%pe)",
			guard);

	err = pt_arm(hooks, ARRAY_SIZE(hooks));
	if (err)
		pt_unguard_core(guard);
	else
		nmi_guard = guard;
	return err;
}

static void disarm_if_idle(struct work_struct *work)
{
	mutex_lock(&hooks_lock);
	if (!users && nmi_guard) {
		pmuext_hooks_disarm(hooks, ARRAY_SIZE(hooks));
		pt_unguard_core(nmi_guard);
		nmi_guard = NULL;
	}
	mutex_unlock(&hooks_lock);
}

static DECLARE_DELAYED_WORK(disarm_work, disarm_if_idle);

int pt_hooks_get(void)
{
	int err = 0;

	mutex_lock(&hooks_lock);
	if (!nmi_guard)
		err = arm();
	if (!err)
		users++;
	mutex_unlock(&hooks_lock);
	return err;
}

void pt_hooks_put(void)
{
	mutex_lock(&hooks_lock);
	if (!--users)
		mod_delayed_work(system_long_wq, &disarm_work, LINGER);
	mutex_unlock(&hooks_lock);
}

int pt_hooks_start(struct pmuext_feature *feature)
{
	int err = pmuext_hooks_prepare(feature, hooks, ARRAY_SIZE(hooks));

	if (err)
		return err;

	atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
	register_reboot_notifier(&reboot_block);
	register_pm_notifier(&sleep_block);
	return 0;
}

/* The recorder is off and any other user holds the module, so there is none. */
void pt_hooks_stop(void)
{
	unregister_pm_notifier(&sleep_block);
	unregister_reboot_notifier(&reboot_block);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);

	cancel_delayed_work_sync(&disarm_work);
	disarm_if_idle(NULL);
	pmuext_hooks_release(hooks, ARRAY_SIZE(hooks));
}
