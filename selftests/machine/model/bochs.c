// SPDX-License-Identifier: GPL-2.0
/* Calls from the model into the emulator. */
#include <stdio.h>

#include "bochs.h"
#include "bochs_symbol.h"

/* Where a saved-state parameter keeps its pointer to the real variable. */
#define PARAM_POINTER_OFFSET	0x88

#define ACCESS_READ		0
#define ACCESS_WRITE		1
#define VECTOR_GP		13

static void **sim;
static void ***cpu_array;
static u8 *cpu_count;
static void *pc_system;
static void *devices;

static void *(*get_param)(void *sim, const char *path, void *base);
static s64 (*param_get64)(void *param);
static u64 (*get_tsc)(void *cpu);
static u32 (*vmread32)(void *cpu, u32 field);
static u64 (*vmread64)(void *cpu, u32 field);
static void (*deliver_nmi)(void *cpu);
static void (*deliver_smi)(void *cpu);
static bool (*translate)(void *cpu, u64 linear, u64 *physical, u64 *mask,
			 bool verbose);
static int (*read_linear)(void *cpu, u64 linear, u32 size, u32 cpl, u32 access,
			  u32 alignment, void *data);
static int (*write_linear)(void *cpu, u64 linear, u32 size, u32 cpl, u32 access,
			   u32 alignment, const void *data);
static void (*exception)(void *cpu, u32 vector, u16 code);
static void (*vm_exit)(void *cpu, u32 reason, u64 qualification);
static void (*dma_read)(u64 address, u32 size, void *data);
static void (*dma_write)(u64 address, u32 size, const void *data);
static bool (*claim_port_reads)(void *devices, void *self, port_read_fn *read,
				u32 first, u32 last, const char *name, u8 sizes);
static bool (*claim_port_writes)(void *devices, void *self, port_write_fn *write,
				 u32 first, u32 last, const char *name, u8 sizes);
static void (*fire_timers)(void *pc_system);
static int (*create_timer)(void *pc_system, void *data, void (*fire)(void *data),
			   u64 ticks, bool repeat, bool active, const char *name);
static void (*start_timer)(void *pc_system, u32 timer, u64 ticks, bool repeat);
static void (*stop_timer)(void *pc_system, u32 timer);

static const struct {
	void *pointer;
	const char *name;
} imports[] = {
	{ &sim, "SIM" },
	{ &cpu_array, "bx_cpu_array" },
	{ &cpu_count, "bx_cpu_count" },
	{ &pc_system, "bx_pc_system" },
	{ &devices, "bx_devices" },
	{ &get_param, "_ZN13bx_real_sim_c9get_paramEPKcP10bx_param_c" },
	{ &param_get64, "_ZN14bx_param_num_c5get64Ev" },
	{ &get_tsc, "_ZN8BX_CPU_C7get_TSCEv" },
	{ &vmread32, "_ZN8BX_CPU_C8VMread32Ej" },
	{ &vmread64, "_ZN8BX_CPU_C8VMread64Ej" },
	{ &deliver_nmi, "_ZN8BX_CPU_C11deliver_NMIEv" },
	{ &deliver_smi, "_ZN8BX_CPU_C11deliver_SMIEv" },
	{ &translate, "_ZN8BX_CPU_C20dbg_xlate_linear2phyEmPmS0_b" },
	{ &read_linear, "_ZN8BX_CPU_C18access_read_linearEmjjjjPv" },
	{ &write_linear, "_ZN8BX_CPU_C19access_write_linearEmjjjjPv" },
	{ &exception, "_ZN8BX_CPU_C9exceptionEjt" },
	{ &vm_exit, "_ZN8BX_CPU_C6VMexitEjm" },
	{ &dma_read, "_ZN8BX_MEM_C19dmaReadPhysicalPageEmjPh" },
	{ &dma_write, "_ZN8BX_MEM_C20dmaWritePhysicalPageEmjPh" },
	{ &claim_port_reads,
	  "_ZN12bx_devices_c30register_io_read_handler_rangeEPvPFjS0_jjEjjPKch" },
	{ &claim_port_writes,
	  "_ZN12bx_devices_c31register_io_write_handler_rangeEPvPFvS0_jjjEjjPKch" },
	{ &fire_timers, "_ZN14bx_pc_system_c14countdownEventEv" },
	{ &create_timer, "_ZN14bx_pc_system_c20register_timer_ticksEPvPFvS0_EmbbPKc" },
	{ &start_timer, "_ZN14bx_pc_system_c20activate_timer_ticksEjmb" },
	{ &stop_timer, "_ZN14bx_pc_system_c16deactivate_timerEj" },
};

/* The emulator counts down to its next timer, and adds whole periods. */
static struct {
	u32 *left;
	u32 *period;
	u64 *total;
} countdown;

static __attribute__((constructor)) void resolve_imports(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(imports); i++)
		*(void **)imports[i].pointer = bochs_symbol(imports[i].name);
}

static void *param(const char *owner, const char *name)
{
	char path[64];
	void *found;

	snprintf(path, sizeof(path), "bochs.%s.%s", owner, name);
	found = get_param(*sim, path, NULL);
	if (!found)
		bochs_mismatch(path);
	return found;
}

/*
 * The emulator lists its state by name, to save and restore it.  Going through
 * that list spares the model any knowledge of the processor's layout.
 */
static void *variable(const char *owner, const char *name)
{
	return *(void **)(param(owner, name) + PARAM_POINTER_OFFSET);
}

int bochs_cpu_count(void)
{
	return *cpu_count;
}

void bochs_cpu_attach(struct bochs_cpu *hw, int index)
{
	static const char *const gpr_names[NR_GPRS] = {
		"RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI",
		"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15",
	};
	char cpu[16];

	snprintf(cpu, sizeof(cpu), "cpu%d", index);
	hw->self = (*cpu_array)[index];
	hw->rip = variable(cpu, "RIP");
	for (int i = 0; i < NR_GPRS; i++)
		hw->gpr[i] = variable(cpu, gpr_names[i]);
	hw->cpl = variable(cpu, "CS.dpl");
	hw->cr0 = variable(cpu, "CR0");
	hw->cr3 = variable(cpu, "CR3");
	hw->cr4 = variable(cpu, "CR4");
	hw->efer = variable(cpu, "MSR.EFER");
	hw->code_64 = variable(cpu, "CS.l");
	hw->code_32 = variable(cpu, "CS.d_b");
	hw->in_smm = variable(cpu, "in_smm");
	hw->smbase = variable(cpu, "smbase");
	hw->in_vmx = variable(cpu, "VMX.in_vmx");
	hw->vmcs = variable(cpu, "VMX.vmcsptr");
	hw->lvtpc = variable(cpu, "local_apic.lvt2");
	hw->in_guest = variable(cpu, "VMX.in_vmx_guest");
	hw->pending = variable(cpu, "async_event");
	hw->steps = variable(cpu, "icount");
	hw->flags_param = param(cpu, "EFLAGS");

	countdown.left = variable("pc_system", "currCountdown");
	countdown.period = variable("pc_system", "currCountdownPeriod");
	countdown.total = variable("pc_system", "ticksTotal");
}

u64 bochs_flags(struct bochs_cpu *hw)
{
	return param_get64(hw->flags_param);
}

u64 bochs_tsc(struct bochs_cpu *hw)
{
	return get_tsc(hw->self);
}

u64 bochs_vmcs_read32(struct bochs_cpu *hw, u32 field)
{
	return vmread32(hw->self, field);
}

u64 bochs_vmcs_read64(struct bochs_cpu *hw, u32 field)
{
	return vmread64(hw->self, field);
}

void bochs_nmi(struct bochs_cpu *hw)
{
	deliver_nmi(hw->self);
}

void bochs_smi(struct bochs_cpu *hw)
{
	deliver_smi(hw->self);
}

bool bochs_translate(struct bochs_cpu *hw, u64 linear, u64 *physical)
{
	return is_canonical(linear) &&
	       translate(hw->self, linear, physical, NULL, false);
}

void bochs_linear_read(struct bochs_cpu *hw, u64 linear, void *data, u32 size)
{
	if (read_linear(hw->self, linear, size, 0, ACCESS_READ, 0, data))
		bochs_general_protection(hw);
}

void bochs_linear_write(struct bochs_cpu *hw, u64 linear, const void *data,
			u32 size)
{
	if (write_linear(hw->self, linear, size, 0, ACCESS_WRITE, 0, data))
		bochs_general_protection(hw);
}

void bochs_general_protection(struct bochs_cpu *hw)
{
	exception(hw->self, VECTOR_GP, 0);
	__builtin_unreachable();
}

void bochs_vm_exit(struct bochs_cpu *hw, u32 reason)
{
	vm_exit(hw->self, reason, 0);
	__builtin_unreachable();
}

static size_t within_page(u64 address, size_t size)
{
	return min(size, PAGE_SIZE - address % PAGE_SIZE);
}

void bochs_physical_read(u64 address, void *data, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = within_page(address + done, size - done);
		dma_read(address + done, part, data + done);
	}
}

void bochs_physical_write(u64 address, const void *data, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = within_page(address + done, size - done);
		dma_write(address + done, part, data + done);
	}
}

void bochs_claim_ports(u32 first, u32 last, port_read_fn *read,
		       port_write_fn *write)
{
	const u8 any_size = 1 | 2 | 4;

	if (!claim_port_reads(devices, NULL, read, first, last, "model", any_size) ||
	    !claim_port_writes(devices, NULL, write, first, last, "model", any_size))
		bochs_mismatch("free I/O port");
}

u64 bochs_time(void)
{
	return *countdown.total + (*countdown.period - *countdown.left);
}

void bochs_time_skip_to_next_timer(void)
{
	*countdown.left = 0;
	fire_timers(pc_system);
}

void bochs_time_advance(u64 ticks)
{
	u64 until = bochs_time() + ticks;

	while (bochs_time() + *countdown.left <= until)
		bochs_time_skip_to_next_timer();
	*countdown.left -= until - bochs_time();
}

int bochs_timer_create(void (*fire)(void *data), void *data)
{
	return create_timer(pc_system, data, fire, 1, false, false, "model");
}

void bochs_timer_start(int timer, u64 ticks)
{
	start_timer(pc_system, timer, ticks, false);
}

void bochs_timer_stop(int timer)
{
	stop_timer(pc_system, timer);
}
