/* SPDX-License-Identifier: GPL-2.0 */
/* Which memslots are a guest's RAM, and how its process holds them. */
#ifndef PMUEXT_PINNED_SURVEY_H
#define PMUEXT_PINNED_SURVEY_H

#include "vm.h"

/* The sizes are in pages. It holds only for that generation of the memslots. */
struct pinned_survey {
	u64 generation;
	unsigned long ram;
	unsigned long unlocked;
	unsigned int obstacles;
};

/* The obstacles that a survey finds. */
#define PINNED_SURVEYED	(PINNED_UNLOCKED | PINNED_LOGGED | PINNED_NESTED)

/* The first slot of RAM that overlaps those pages, or NULL. Under KVM's SRCU or slots_lock. */
const struct kvm_memory_slot *pinned_next_ram(struct kvm *kvm, gfn_t start, gfn_t end);

/* Under mmap_lock. */
struct pinned_survey pinned_survey(struct kvm *kvm);

/* VmLck plus VmPin. Nothing tells of a munlock(), so a VM entry looks whether this fell. */
static __always_inline unsigned long pinned_held_pages(const struct mm_struct *mm)
{
	return READ_ONCE(mm->locked_vm) + atomic64_read(&mm->pinned_vm);
}

#endif /* PMUEXT_PINNED_SURVEY_H */
