/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work that cannot be done under the caller's locks, yet must be done when its
 * system call returns.
 *
 * perf opens and destroys some events under the mutex of a context, where no
 * kernel counter may be created or released. A work item would come too late,
 * and a module cannot queue task work. But fput() does, and holds the module
 * until it has run, so the work hangs on a file that no user sees.
 */
#ifndef PMUEXT_DEFERRED_H
#define PMUEXT_DEFERRED_H

#include <linux/file.h>

struct pmuext_deferred {
	/* In process context, with no lock held. It may free @deferred. */
	void (*run)(struct pmuext_deferred *deferred);
};

/* Returns a file whose last fput() has @deferred run, or an ERR_PTR(). May sleep. */
struct file *pmuext_defer(struct pmuext_deferred *deferred);

#endif /* PMUEXT_DEFERRED_H */
