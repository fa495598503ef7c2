// SPDX-License-Identifier: GPL-2.0
/* A write to /proc/faulty oopses: of one byte at a bad pointer, and of two at a BUG_ON(). */
#include <linux/module.h>
#include <linux/proc_fs.h>

static int *nowhere;

static noinline int faulty_read_nowhere(void)
{
	return READ_ONCE(*READ_ONCE(nowhere));
}

static noinline int faulty_assert(size_t count)
{
	BUG_ON(count == 2);
	return 0;
}

/* The call into the kernel has another displacement wherever the module is loaded. */
static ssize_t faulty_write(struct file *file, const char __user *text, size_t count,
			    loff_t *position)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return count + (count > 1 ? faulty_assert(count) : faulty_read_nowhere());
}

static const struct proc_ops faulty_ops = { .proc_write = faulty_write };

/* A task that oopses never leaves the file, so there is no way out. */
static int __init faulty_init(void)
{
	return proc_create("faulty", 0200, NULL, &faulty_ops) ? 0 : -ENOMEM;
}
module_init(faulty_init);

MODULE_DESCRIPTION("Faults on demand, for the tests of pmuext");
MODULE_LICENSE("GPL");
