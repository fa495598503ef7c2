// SPDX-License-Identifier: GPL-2.0
/* A module that commits one bug as it loads, for the debug kernel to catch. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

static char *bug = "";
module_param(bug, charp, 0);

static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);

static void use_after_free(void)
{
	int *number = kzalloc(sizeof(*number), GFP_KERNEL), *stale = number;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(number);
	pr_info("planted: %d\n", READ_ONCE(*stale));
}

/* More than one, since a stale stack slot can keep any single one alive. */
static void leak(void)
{
	int i;

	for (i = 0; i < 8; i++)
		barrier_data(kzalloc(64, GFP_KERNEL));
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void sleep_in_atomic(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

/* What ftrace does to itself at any error.  It is not exported. */
static int kill_ftrace(void)
{
	struct kprobe probe = { .symbol_name = "ftrace_kill", .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&probe);
	void (*kill)(void) = (void *)probe.addr;

	if (err)
		return err;
	unregister_kprobe(&probe);
	kill();
	return 0;
}

static int __init planted_init(void)
{
	if (!strcmp(bug, "dead_ftrace"))
		return kill_ftrace();
	if (!strcmp(bug, "use_after_free"))
		use_after_free();
	if (!strcmp(bug, "leak"))
		leak();
	if (!strcmp(bug, "sleep_in_atomic"))
		sleep_in_atomic();

	lock_both(&first, &second);
	if (!strcmp(bug, "lock_inversion"))
		lock_both(&second, &first);
	return 0;
}
module_init(planted_init);

MODULE_DESCRIPTION("Planted bugs");
MODULE_LICENSE("GPL");
