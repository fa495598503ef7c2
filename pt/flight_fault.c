// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder at an oops or a panic.
 *
 * The rings are frozen on entry, since the kernel's report would fill them many
 * times over. They are logged after that report, so that it does not depend on
 * us, and so that the consoles have been told not to wait for their locks.
 *
 * All of that may run in an NMI, on any CPU, with any lock held. It takes none,
 * allocates nothing, and waits for other CPUs only for a bounded time.
 */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kdebug.h>
#include <linux/kexec.h>
#include <linux/nmi.h>
#include <linux/panic_notifier.h>
#include <linux/random.h>
#include <linux/security.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>
#include <asm/trapnr.h>

#include "compat/crash.h"
#include "flight_fault.h"
#include "flight_kernel.h"
#include "flight_ring.h"
#include "hook.h"
#include "hooks.h"
#include "rejection.h"

/* After so many, an oops is logged only if it brings the kernel down. */
#define MAX_OOPS_DUMPS	3

#define FREEZE_WAIT_US	10000

/* Long enough for a slow console to print the two lines of a BUG(). */
#define BUG_REPORT_TIME	(2 * HZ)

/*
 * Whoever makes the state BUSY has @dump, @collected and @victim to itself. A dump
 * is HELD when it is one too many, until the kernel goes down or the next replaces it.
 */
enum { IDLE, BUSY, FROZEN, HELD };

static atomic_t state;
static struct pt_flight_dump *dump;
static bool collected;
static unsigned int nr_dumps;

/* A task's address alone may have become another's. */
struct task_id {
	const struct task_struct *task;
	pid_t pid;
};

/* The task of the last freeze. What else befalls it follows from its oops. */
static struct task_id victim;

/**
 * struct witness - one CPU's part in a dump
 * @call: asks it to freeze its ring
 * @frozen_for: the ID of the last dump for which it has
 * @was_idle: whether it then ran the idle task
 * @bug_task: the task that froze it since, as it began to report a BUG()
 * @bug_time: when that was, in jiffies
 */
struct witness {
	call_single_data_t call;
	u32 frozen_for;
	bool was_idle;
	struct task_id bug_task;
	unsigned long bug_time;
};

static DEFINE_PER_CPU(struct witness, witnesses);

/* That of the dump under way. It is apart from @dump, which a late call may outlive. */
static u32 dump_id;

static struct task_id current_id(void)
{
	return (struct task_id){ current, current->pid };
}

static bool is_current(struct task_id id)
{
	return id.task == current && id.pid == current->pid;
}

/* With IRQs off. A second call for one dump must not change what is being logged. */
static void freeze_here(void *keep_copy)
{
	struct witness *witness = this_cpu_ptr(&witnesses);
	u32 id = READ_ONCE(dump_id);

	if (witness->frozen_for == id)
		return;
	if (!keep_copy)
		pt_ring_freeze();
	witness->bug_task.task = NULL;
	witness->was_idle = is_idle_task(current);
	smp_store_release(&witness->frozen_for, id);	/* pairs with is_frozen() */
}

static bool is_frozen(unsigned int cpu)
{
	/* Pairs with freeze_here(). */
	return smp_load_acquire(&per_cpu(witnesses, cpu).frozen_for) == dump->id;
}

static bool is_reporting_bug(void)
{
	const struct witness *witness = this_cpu_ptr(&witnesses);

	return current->thread.trap_nr == X86_TRAP_UD && is_current(witness->bug_task) &&
	       time_before(jiffies, witness->bug_time + BUG_REPORT_TIME);
}

static void freeze_all(bool oops, unsigned long hook)
{
	unsigned int cpu;

	WRITE_ONCE(dump_id, dump_id + 1);
	freeze_here(oops && is_reporting_bug() ? current : NULL);

	victim = current_id();
	dump->id = dump_id;
	dump->cause = oops ? "oops" : "panic";
	dump->cpu = smp_processor_id();
	dump->hook = hook;
	dump->has_ip = false;
	collected = false;

	/* This only adds to a lockless list. A call that is still queued will do as well. */
	for_each_online_cpu(cpu) {
		if (cpu != dump->cpu)
			smp_call_function_single_async(cpu, &per_cpu(witnesses, cpu).call);
	}
}

static bool take_state(int usual)
{
	return atomic_cmpxchg(&state, usual, BUSY) == usual ||
	       atomic_cmpxchg(&state, HELD, BUSY) == HELD;
}

static void freeze(bool oops, unsigned long hook)
{
	unsigned long flags;

	if (is_current(victim))
		return;

	local_irq_save(flags);
	if (take_state(IDLE)) {
		freeze_all(oops, hook);
		atomic_set_release(&state, FROZEN);
	}
	local_irq_restore(flags);
}

/* A CPU that has its IRQs off does not answer, and is left out. */
static void wait_for_others(void)
{
	unsigned int cpu, waited = 0;

	for_each_online_cpu(cpu) {
		for (; !is_frozen(cpu) && waited < FREEZE_WAIT_US; waited += 10)
			udelay(10);
	}
}

static void add_other_traces(bool idle)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		struct pt_flight_trace trace;

		if (dump->nr_traces == PT_FLIGHT_MAX_TRACES)
			return;
		if (cpu == dump->cpu || !is_frozen(cpu) || per_cpu(witnesses, cpu).was_idle != idle)
			continue;

		trace = pt_ring_frozen(cpu, PT_FLIGHT_OTHER_BYTES);
		if (trace.size)
			dump->traces[dump->nr_traces++] = trace;
	}
}

static void collect(void)
{
	if (collected)
		return;

	wait_for_others();
	dump->nr_cpus = num_online_cpus();
	dump->traces[0] = pt_ring_frozen(dump->cpu, PT_FLIGHT_FIRST_BYTES);
	dump->nr_traces = 1;
	add_other_traces(false);
	add_other_traces(true);
	collected = true;
}

/* The kernel has made the consoles show every level, and syslog should not broadcast it. */
static void print_line(const char *line)
{
	pr_warn("%s\n", line);
	touch_nmi_watchdog();
}

bool pt_faults_are_secret(void)
{
	return security_locked_down(LOCKDOWN_PERF);
}

static void write_dump(void)
{
	/* Lockdown can have been raised since the recorder was turned on. */
	if (!pt_faults_are_secret()) {
		collect();
		pt_flight_format(dump, print_line);
		WRITE_ONCE(nr_dumps, nr_dumps + 1);
	}
	atomic_set_release(&state, IDLE);
}

/* Whatever is frozen, since the CPU that froze it may have been stopped. */
static void write_last_dump(void)
{
	if (take_state(FROZEN))
		write_dump();
}

static void notrace on_oops_enter(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	freeze(true, ip);
}

static void notrace on_panic_enter(unsigned long ip, unsigned long parent_ip,
				   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	freeze(false, ip);
}

/*
 * A BUG() prints two lines before it becomes an oops, and a console can take a
 * whole ring for that. Nothing on its way can be hooked but the printing, and a
 * WARN() begins alike, so this only keeps a copy for the oops that may follow.
 */
static void notrace on_printk(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const char *format = (const char *)pmuext_hook_args(fregs)->di;
	unsigned long flags;

	if (!format || (strcmp(format, CUT_HERE) && strcmp(format, KERN_INFO CUT_HERE)))
		return;

	local_irq_save(flags);
	if (atomic_read(&state) == IDLE || atomic_read(&state) == HELD) {
		struct witness *witness = this_cpu_ptr(&witnesses);

		pt_ring_freeze();
		witness->bug_task = current_id();
		witness->bug_time = jiffies;
	}
	local_irq_restore(flags);
}

/*
 * A panic comes here while the other CPUs still run. With a crash kernel it never
 * reaches its notifiers. Without one, those CPUs should not wait for a console to stop.
 */
static void notrace on_crash_kexec(unsigned long ip, unsigned long parent_ip,
				   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (kexec_crash_loaded()) {
		write_last_dump();
	} else if (take_state(FROZEN)) {
		collect();
		atomic_set_release(&state, FROZEN);
	}
}

static int on_panic(struct notifier_block *block, unsigned long action, void *data)
{
	write_last_dump();
	return NOTIFY_DONE;
}

static int on_die(struct notifier_block *block, unsigned long action, void *data)
{
	const struct die_args *args = data;

	if (action != DIE_OOPS || atomic_cmpxchg(&state, FROZEN, BUSY) != FROZEN)
		return NOTIFY_DONE;

	dump->has_ip = is_current(victim);
	dump->ip = args->regs->ip;
	if (nr_dumps < MAX_OOPS_DUMPS)
		write_dump();
	else
		atomic_set_release(&state, HELD);
	return NOTIFY_DONE;
}

static struct notifier_block die_block = { .notifier_call = on_die };
static struct notifier_block panic_block = {
	.notifier_call = on_panic,
	.priority = INT_MAX,
};

static const char *const other_panics[] = PMUEXT_OTHER_PANICS;

/* What writes comes before what freezes, so that no freeze is left unwritten. */
static struct pmuext_hook hooks[] = {
	{ .function = "__crash_kexec", .signature = "p", .ops.func = on_crash_kexec },
	{ .function = "_printk", .signature = "p*", .ops.func = on_printk },
	{ .function = "oops_enter", .signature = "", .ops.func = on_oops_enter },
	{
		.function = "panic",
		.others = other_panics,
		.signature = "p*",
		.ops.func = on_panic_enter,
	},
};

/* Takes the reason if a hook cannot be prepared, which is no reason to stop the PMU. */
static struct pmuext_feature unfit;
static bool prepared;

void pt_faults_prepare(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		INIT_CSD(&per_cpu(witnesses, cpu).call, freeze_here, NULL);

	pt_flight_read_build_id();
	prepared = !pmuext_hooks_prepare(&unfit, hooks, ARRAY_SIZE(hooks));
}

void pt_faults_release(void)
{
	if (prepared)
		pmuext_hooks_release(hooks, ARRAY_SIZE(hooks));
}

/* Each of these waits until its callback is running on no CPU. */
static void stop_listening(void)
{
	/* If ftrace has shut down, it goes on calling the hooks. */
	atomic_set(&state, BUSY);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);
	unregister_die_notifier(&die_block);
	pt_flight_unfollow_kernel();
	vfree(dump);
}

static int arm(void)
{
	int err;

	register_die_notifier(&die_block);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
	err = pt_arm(hooks, ARRAY_SIZE(hooks));
	if (err)
		stop_listening();
	return err;
}

int pt_faults_arm(void)
{
	if (!prepared)
		return pt_reject(-EOPNOTSUPP, "ftrace: %s", unfit.status);

	dump = __vmalloc(sizeof(*dump), GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!dump)
		return -ENOMEM;
	pt_flight_follow_kernel(dump);

	/* A log may hold the dumps of many boots. */
	dump_id = get_random_u32();
	victim.task = NULL;
	WRITE_ONCE(nr_dumps, 0);
	atomic_set(&state, IDLE);
	return arm();
}

void pt_faults_disarm(void)
{
	pmuext_hooks_disarm(hooks, ARRAY_SIZE(hooks));
	stop_listening();
}

unsigned int pt_faults_dumps(void)
{
	return READ_ONCE(nr_dumps);
}
