/* SPDX-License-Identifier: GPL-2.0 */
/* What the model may ask of the emulator.  Only bochs*.c know how it is done. */
#ifndef MODEL_BOCHS_H
#define MODEL_BOCHS_H

#include "types.h"

struct cpu;

/* In the order of their encoding, which is also that of an adaptive record. */
enum gpr {
	RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
	R8, R9, R10, R11, R12, R13, R14, R15,
	NR_GPRS
};

/* Pointers into one of the emulator's processors. */
struct bochs_cpu {
	void *self;
	u64 *rip;
	u64 *gpr[NR_GPRS];
	u8 *cpl;
	u32 *cr0;
	u64 *cr3;
	u32 *cr4;
	u32 *efer;
	bool *code_64;
	bool *code_32;
	u32 *lvtpc;
	u32 *smbase;
	bool *in_vmx;
	u64 *vmcs;
	bool *in_guest;
	bool *in_smm;
	u32 *pending;
	u64 *steps;
	void *flags_param;
};

struct cpuid_regs {
	u32 eax, ebx, ecx, edx;
};

enum branch_kind {
	BRANCH_NOT_TAKEN,
	BRANCH_TAKEN,
	BRANCH_JUMP,
	BRANCH_INDIRECT_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_FAR,
	/* An interrupt, a fault or a VM exit. */
	BRANCH_ASYNC,
	BRANCH_NONE,
};

int bochs_cpu_count(void);
void bochs_cpu_attach(struct bochs_cpu *hw, int index);
/* Returns when cpu_may_go_on() says no, or when the processor halts. */
void bochs_cpu_run(struct cpu *cpu);

u64 bochs_flags(struct bochs_cpu *hw);
u64 bochs_tsc(struct bochs_cpu *hw);
u64 bochs_vmcs_read32(struct bochs_cpu *hw, u32 field);
u64 bochs_vmcs_read64(struct bochs_cpu *hw, u32 field);
void bochs_nmi(struct bochs_cpu *hw);
void bochs_smi(struct bochs_cpu *hw);

/* Walks the page tables and EPT, with no fault and no accessed bit. */
bool bochs_translate(struct bochs_cpu *hw, u64 linear, u64 *physical);

/*
 * Supervisor accesses of at most a page, as an instruction would make them.
 * These and the two faults do not return if the processor takes an exception
 * or a VM exit.
 */
void bochs_linear_read(struct bochs_cpu *hw, u64 linear, void *data, u32 size);
void bochs_linear_write(struct bochs_cpu *hw, u64 linear, const void *data,
			u32 size);
__noreturn void bochs_general_protection(struct bochs_cpu *hw);
__noreturn void bochs_vm_exit(struct bochs_cpu *hw, u32 reason);

void bochs_physical_read(u64 address, void *data, size_t size);
void bochs_physical_write(u64 address, const void *data, size_t size);

typedef u32 port_read_fn(void *unused, u32 port, u32 size);
typedef void port_write_fn(void *unused, u32 port, u32 value, u32 size);
void bochs_claim_ports(u32 first, u32 last, port_read_fn *read,
		       port_write_fn *write);

typedef bool memory_access_fn(u64 address, u32 size, void *data, void *unused);
void bochs_claim_memory(u64 start, u64 size, memory_access_fn *read,
			memory_access_fn *write);

/* Sees each configuration access first, and returns false to pass it on. */
typedef bool pci_access_fn(u32 id, u32 offset, u8 *data, u32 size, bool write);
void bochs_share_pci(pci_access_fn *access);

/* Time is counted in ticks of the TSC. */
u64 bochs_time(void);
void bochs_time_advance(u64 ticks);
void bochs_time_skip_to_next_timer(void);

/* A timer fires once for each start. */
int bochs_timer_create(void (*fire)(void *data), void *data);
void bochs_timer_start(int timer, u64 ticks);
void bochs_timer_stop(int timer);

#endif /* MODEL_BOCHS_H */
