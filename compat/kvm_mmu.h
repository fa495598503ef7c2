/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What we need of KVM's MMU, without linking against kvm.ko. None of it may be
 * used unless kvm_mmu_get() and kvm_mmu_attach() have succeeded.
 */
#ifndef PMUEXT_KVM_MMU_H
#define PMUEXT_KVM_MMU_H

#include <linux/kvm_host.h>

struct pmuext_feature;

/* The start of struct kvm_page_fault, which is private. */
struct kvm_mmu_fault {
	gpa_t addr;
};

/* Exported functions of kvm.ko. */
struct kvm_mmu_calls {
	int (*page_fault)(struct kvm_vcpu *vcpu, gpa_t gpa, u64 error, void *insn, int length);
	bool (*request_all)(struct kvm *kvm, unsigned int request);
};

extern struct kvm_mmu_calls kvm_mmu_calls;

/* Keeps kvm.ko loaded until kvm_mmu_put(). -ENODEV if it is not. */
int kvm_mmu_get(void);
void kvm_mmu_put(void);

/* Checks the layouts, with KVM's BTF loaded. */
int kvm_mmu_attach(struct pmuext_feature *feature);

/*
 * Whether the VM's EPT is the TDP MMU's, while a vCPU has a root. Some kernels
 * leave the list zeroed if it is not. Under mmu_lock, for writing.
 */
static inline bool kvm_mmu_is_tdp(const struct kvm *kvm)
{
	return kvm->arch.tdp_mmu_roots.next && !list_empty(&kvm->arch.tdp_mmu_roots);
}

#endif /* PMUEXT_KVM_MMU_H */
