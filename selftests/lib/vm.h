/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A small 64-bit KVM guest with the host's CPU model and PMU.  Its addresses
 * are identity-mapped, and guest_code.h lists what it can do.  A failure, a
 * fault in the guest included, ends the test.
 */
#ifndef SELFTESTS_VM_H
#define SELFTESTS_VM_H

#include <linux/kvm.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "guest_code.h"

#define GUEST_PAGE_SIZE		0x1000
/* The guest's memory is one large page, and aligned as one in the host too. */
#define VM_MEMORY_SIZE		0x200000
#define VM_MAX_VCPUS		8
#define VCPU_BUFFER_SIZE	0x10000

struct vm;

struct vcpu {
	struct vm *vm;
	int fd;
	struct kvm_run *run;

	/* Guest addresses of this vCPU's own memory. */
	uint64_t mailbox_address;
	uint64_t stack_top;
	uint64_t buffer;	/* untouched, so not yet mapped in EPT */
	struct guest_mailbox *mailbox;

	/* From vcpu_start_thread() to vcpu_stop_thread(). */
	pthread_t thread;
	pid_t tid;
};

struct vm {
	int fd;
	char *memory;		/* indexed by guest address */
	size_t run_size;
	unsigned int nr_vcpus;
	struct vcpu vcpus[VM_MAX_VCPUS];
};

/* Loads kvm_intel if need be.  Skips the test if KVM offers guests no PEBS. */
struct vm *vm_create(unsigned int nr_vcpus);
/* Likewise, but content with a PMU that only counts. */
struct vm *vm_create_counting(unsigned int nr_vcpus);
void vm_destroy(struct vm *vm);

/* Untouched memory in small pages, aligned like the guest's, for a memslot. */
char *vm_map_memory(size_t size);

/* Enters the large page at this guest address in the guest's own page tables. */
void vm_map_large_page(struct vm *vm, uint64_t address);

/* Has KVM ignore the guest's counters of this raw event. */
void vm_deny_event(struct vm *vm, uint16_t event);

/* Where a label of guest_code.S is in every guest. */
uint64_t guest_address(const char *label);

/* Runs a routine of guest_code.S to its end, on the calling thread. */
void vcpu_call(struct vcpu *vcpu, const char *routine, uint64_t rdi,
	       uint64_t rsi);
/* Likewise, but returns false if the guest faults.  It is of no more use then. */
bool vcpu_try_call(struct vcpu *vcpu, const char *routine, uint64_t rdi, uint64_t rsi);

/* As the host sees it, without entering the guest. */
uint64_t vcpu_get_msr(struct vcpu *vcpu, uint32_t msr);

/* The guest makes the write itself, so KVM applies a guest's rules. */
static inline void vcpu_wrmsr(struct vcpu *vcpu, uint32_t msr, uint64_t value)
{
	vcpu_call(vcpu, guest_wrmsr, msr, value);
}

/*
 * Runs guest_workload on a new thread, with the caller's CPU affinity, until
 * told to stop.  KVM ties a counter's event to the thread that runs the vCPU
 * when the counter is enabled, so that thread writes @global_ctrl.
 */
void vcpu_start_thread(struct vcpu *vcpu, uint64_t global_ctrl);
void vcpu_stop_thread(struct vcpu *vcpu);

#endif
