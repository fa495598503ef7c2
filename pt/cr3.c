// SPDX-License-Identifier: GPL-2.0
/* Tracing one address space on a CPU. */
#include <linux/perf_event.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/security.h>

#include "cr3.h"
#include "rejection.h"

/* With page-table isolation, user space runs on the page after the kernel's table. */
static u64 user_cr3(const struct mm_struct *mm)
{
	return __pa(mm->pgd) + (boot_cpu_has(X86_FEATURE_PTI) ? PAGE_SIZE : 0);
}

/* Either of its values will do, with any PCID. */
static bool has_cr3(const struct mm_struct *mm, u64 cr3)
{
	cr3 &= PAGE_MASK;
	return cr3 == user_cr3(mm) || cr3 == __pa(mm->pgd);
}

/* Its own address space, if that has @cr3 or @cr3 is 0. A kernel thread only borrows one. */
static struct mm_struct *grab_from(struct task_struct *thread, u64 cr3)
{
	struct mm_struct *mm;

	task_lock(thread);
	mm = thread->flags & PF_KTHREAD ? NULL : thread->mm;
	if (mm && (!cr3 || has_cr3(mm, cr3)))
		mmgrab(mm);
	else
		mm = NULL;
	task_unlock(thread);
	return mm;
}

/* A leader may have exited before its other threads. Under RCU. */
static struct mm_struct *grab_from_process(struct task_struct *process, u64 cr3)
{
	struct task_struct *thread;

	for_each_thread(process, thread) {
		struct mm_struct *mm = grab_from(thread, cr3);

		if (mm)
			return mm;
	}
	return NULL;
}

/* With both, they have to agree. */
static struct mm_struct *grab(pid_t pid, u64 cr3)
{
	struct task_struct *process;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	if (pid) {
		process = pid_task(find_vpid(pid), PIDTYPE_PID);
		mm = process ? grab_from_process(process, cr3) : NULL;
	} else {
		for_each_process(process) {
			mm = grab_from_process(process, cr3);
			if (mm)
				break;
		}
	}
	rcu_read_unlock();
	return mm;
}

int pt_cr3_get(struct pt_terms *terms, const struct perf_event *event)
{
	pid_t pid = event->attr.config1 >> PT_CR3_PID_SHIFT;
	const char *term = pid ? "cr3_pid" : "cr3";

	/* An open tells whose a physical address is, which pagemap keeps from others too. */
	if (!capable(CAP_SYS_ADMIN) || security_locked_down(LOCKDOWN_PERF))
		return pt_reject(-EACCES, "%s=nonzero: needs CAP_SYS_ADMIN, and no lockdown; allowed: 0",
				 term);
	if (event->attach_state & PERF_ATTACH_TASK)
		return pt_reject(-EINVAL, "%s=nonzero: only for per-CPU events; allowed: 0", term);

	/* Kernel threads run on the last process's tables, and isolation gives it two. */
	if (!event->attr.exclude_kernel)
		return pt_reject(-EINVAL, "%s=nonzero: needs exclude_kernel=1; allowed: 0", term);

	terms->mm = grab(pid, event->attr.config2);
	if (!terms->mm)
		return pt_reject(-ESRCH, "%s=nonzero: no process has this value now", term);

	terms->cr3 = user_cr3(terms->mm);
	return 0;
}

void pt_cr3_put(const struct pt_terms *terms)
{
	mmdrop(terms->mm);
}
