/* SPDX-License-Identifier: GPL-2.0 */
/* The processes whose guests root has allowed PEBS. */
#ifndef PMUEXT_PINNED_PERMIT_H
#define PMUEXT_PINNED_PERMIT_H

#include <linux/hashtable.h>
#include <linux/pid.h>

#define PINNED_MAX_PERMITS	32
#define PINNED_PERMIT_HASH_BITS	6

/* A struct pid is never another process's, as its number may come to be. */
struct pinned_permit {
	struct hlist_node node;
	struct pid *process;
};

extern struct hlist_head pinned_permits[1 << PINNED_PERMIT_HASH_BITS];

/* Under RCU, or with preemption off. */
static __always_inline struct pinned_permit *pinned_is_permitted(const struct pid *process)
{
	struct pinned_permit *permit;

	hash_for_each_possible_rcu_notrace(pinned_permits, permit, node, (unsigned long)process)
		if (permit->process == process)
			return permit;
	return NULL;
}

/* Under RCU. */
bool pinned_process_lives(struct pid *process);

/* These sleep. When deny() returns, PEBS is off in the process's guests. */
int pinned_allow(struct pid *process);
void pinned_deny(struct pid *process);
void pinned_deny_all(void);

#endif /* PMUEXT_PINNED_PERMIT_H */
