// SPDX-License-Identifier: GPL-2.0
/* Which memslots are a guest's RAM, and how its process holds them. */
#include <linux/backing-dev.h>
#include <linux/mm.h>

#include "survey.h"

const struct kvm_memory_slot *pinned_next_ram(struct kvm *kvm, gfn_t start, gfn_t end)
{
	struct kvm_memslot_iter iter;

	if (start >= end)
		return NULL;

	kvm_for_each_memslot_in_gfn_range(&iter, kvm_memslots(kvm), start, end) {
		if (iter.slot->id < KVM_USER_MEM_SLOTS && !(iter.slot->flags & KVM_MEM_READONLY))
			return iter.slot;
	}
	return NULL;
}

static bool is_locked(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_LOCKED;
}

/* mlock() passes over hugetlb pages and a device's, since reclaim does too. */
static bool needs_no_lock(const struct vm_area_struct *vma)
{
	return vma->vm_flags & (VM_HUGETLB | VM_IO | VM_PFNMAP);
}

/* Writeback protects a file's pages, locked or not, and we would dirty them for ever. */
static bool stays_mapped(const struct vm_area_struct *vma)
{
	if (needs_no_lock(vma))
		return true;
	return is_locked(vma) &&
	       !(vma->vm_flags & VM_SHARED && vma->vm_file &&
		 mapping_can_writeback(vma->vm_file->f_mapping));
}

static unsigned long pages_that(bool (*test)(const struct vm_area_struct *vma),
				struct mm_struct *mm, unsigned long start, unsigned long end)
{
	VMA_ITERATOR(iter, mm, start);
	struct vm_area_struct *vma;
	unsigned long bytes = 0;

	for_each_vma_range(iter, vma, end) {
		if (test(vma))
			bytes += min(vma->vm_end, end) - max(vma->vm_start, start);
	}
	return bytes >> PAGE_SHIFT;
}

/*
 * A pin leaves no trace in a VMA, so pins count only if there are enough for all.
 * VFIO books its pins as locked pages.
 */
static bool pins_cover(struct mm_struct *mm, unsigned long pages)
{
	return pinned_held_pages(mm) >= pages + pages_that(is_locked, mm, 0, ULONG_MAX);
}

static void survey_memory(struct kvm *kvm, struct pinned_survey *found)
{
	const struct kvm_memory_slot *slot;
	unsigned long movable = 0;
	gfn_t gfn = 0;

	found->generation = kvm_memslots(kvm)->generation;
	while ((slot = pinned_next_ram(kvm, gfn, PINNED_GFN_END))) {
		unsigned long start = slot->userspace_addr;
		unsigned long end = start + (slot->npages << PAGE_SHIFT);

		found->ram += slot->npages;
		found->unlocked += slot->npages - pages_that(stays_mapped, kvm->mm, start, end);
		movable += slot->npages - pages_that(needs_no_lock, kvm->mm, start, end);
		if (kvm_slot_dirty_track_enabled(slot))
			found->obstacles |= PINNED_LOGGED;
		gfn = slot->base_gfn + slot->npages;
	}

	if (found->unlocked && pins_cover(kvm->mm, movable))
		found->unlocked = 0;
	if (found->unlocked)
		found->obstacles |= PINNED_UNLOCKED;
}

struct pinned_survey pinned_survey(struct kvm *kvm)
{
	struct pinned_survey found = {};
	struct kvm_vcpu *vcpu;
	unsigned long i;
	int srcu;

	mmap_assert_locked(kvm->mm);

	srcu = srcu_read_lock(&kvm->srcu);
	survey_memory(kvm, &found);
	srcu_read_unlock(&kvm->srcu, srcu);

	kvm_for_each_vcpu(i, vcpu, kvm) {
		if (pinned_may_nest(vcpu))
			found.obstacles |= PINNED_NESTED;
	}
	return found;
}
