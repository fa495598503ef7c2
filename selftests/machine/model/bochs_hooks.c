// SPDX-License-Identifier: GPL-2.0
/* Calls from the emulator into the model. */
#include "bochs_symbol.h"
#include "boot.h"
#include "cpu.h"
#include "cpuid.h"
#include "msr.h"
#include "vmx.h"

/* The emulator's own numbers. */
#define FIRST_NEAR_BRANCH		10
#define SOFT_INTERRUPT			16
#define ACCESS_READ			0
#define ACCESS_WRITE			1
#define ACCESS_READ_WRITE		3
#define RESET_HARDWARE			11
#define VMX_HAS_PERF_GLOBAL_CTRL	BIT(4)

#define CPU_VTABLE "_ZTV18corei7_skylake_x_t"

static void (*stock_cpuid)(void *self, u32 leaf, u32 subleaf,
			   struct cpuid_regs *regs);
static u32 (*stock_vmx_features)(void *self);

static void branch_taken(u32 index, u64 from, u64 to)
{
	cpu_note_branch(running, BRANCH_TAKEN);
}

static void branch_not_taken(u32 index, u64 from)
{
	cpu_note_branch(running, BRANCH_NOT_TAKEN);
}

static void near_branch(u32 index, u32 kind, u64 from, u64 to)
{
	cpu_note_branch(running, BRANCH_JUMP + kind - FIRST_NEAR_BRANCH);
}

static void far_branch(u32 index, u32 kind)
{
	cpu_note_branch(running, kind == SOFT_INTERRUPT ? BRANCH_ASYNC : BRANCH_FAR);
}

static void memory_access(u32 index, u64 linear, u64 physical, u32 size,
			  u32 type, u32 access)
{
	static const u8 flags[8] = {
		[ACCESS_READ] = STEP_LOAD,
		[ACCESS_WRITE] = STEP_STORE,
		[ACCESS_READ_WRITE] = STEP_LOAD | STEP_STORE,
	};

	cpu_note_access(running, linear, flags[access % ARRAY_SIZE(flags)]);
}

static void interrupt(u32 index, u32 vector)
{
	boot_on_interrupt(vector);
}

static void vm_exit(u32 index, u32 reason, u64 qualification)
{
	vmx_exit(running, reason);
}

static void on_reset(u32 index, u32 kind)
{
	/* Power-on is a reset too, and comes before any processor runs. */
	if (running && kind == RESET_HARDWARE)
		cpu_reset(&cpus[index]);
}

static bool read_msr(void *self, u32 number, u64 *value)
{
	return msr_read(running, number, value);
}

static bool write_msr(void *self, u32 number, u64 value)
{
	return msr_write(running, number, value);
}

static void read_counter(void *self, void *instruction)
{
	pmu_rdpmc(running);
}

static void cpuid(void *self, u32 leaf, u32 subleaf, struct cpuid_regs *regs)
{
	stock_cpuid(self, leaf, subleaf, regs);
	/* The emulator asks on its own behalf while it starts. */
	if (running)
		cpuid_answer(running, leaf, subleaf, regs);
}

static u32 vmx_features(void *self)
{
	return stock_vmx_features(self) | VMX_HAS_PERF_GLOBAL_CTRL;
}

static void ignore(void)
{
}

/*
 * The package is built with its debugger, which owns the main loop and is
 * consulted after each access.  The model takes its place.
 */
static const struct {
	const char *name;
	void *replacement;
} hooks[] = {
	{ "_Z11bx_dbg_mainv", machine_main },
	{ "_Z24bx_dbg_lin_memory_accessjmmjjjPh", memory_access },
	{ "_Z24bx_dbg_phy_memory_accessjmjjjjPh", ignore },
	{ "_Z27bx_instr_cnear_branch_takenjmm", branch_taken },
	{ "_Z31bx_instr_cnear_branch_not_takenjm", branch_not_taken },
	{ "_Z22bx_instr_ucnear_branchjjmm", near_branch },
	{ "_Z19bx_instr_far_branchjjtmtm", far_branch },
	{ "_Z18bx_instr_interruptjj", interrupt },
	{ "_Z15bx_instr_vmexitjjm", vm_exit },
	{ "_Z14bx_instr_resetjj", on_reset },
	{ "_ZN8BX_CPU_C20handle_unknown_rdmsrEjPm", read_msr },
	{ "_ZN8BX_CPU_C20handle_unknown_wrmsrEjm", write_msr },
	{ "_ZN8BX_CPU_C5RDPMCEP15bxInstruction_c", read_counter },
};

static __attribute__((constructor)) void install_hooks(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		bochs_replace(hooks[i].name, hooks[i].replacement);

	stock_cpuid = bochs_replace_virtual(CPU_VTABLE,
		"_ZNK18corei7_skylake_x_t14get_cpuid_leafEjjP16cpuid_function_t",
		cpuid);
	stock_vmx_features = bochs_replace_virtual(CPU_VTABLE,
		"_ZNK18corei7_skylake_x_t26get_vmx_extensions_bitmaskEv",
		vmx_features);
}
