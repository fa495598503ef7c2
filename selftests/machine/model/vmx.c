// SPDX-License-Identifier: GPL-2.0
#include "generation.h"
#include "job.h"
#include "pebs_fragile.h"
#include "value.h"
#include "vmx.h"

#define VMCS_ENTRY_MSR_LIST		0x200a
#define VMCS_EPT_POINTER		0x201a
#define VMCS_DIRTY_LOG			0x200e
#define VMCS_GUEST_DEBUGCTL		0x2802
#define VMCS_GUEST_GLOBAL_CTRL		0x2808
#define VMCS_HOST_GLOBAL_CTRL		0x2c04
#define VMCS_PROCESSOR_CONTROLS		0x4002
#define VMCS_EXIT_CONTROLS		0x400c
#define VMCS_ENTRY_CONTROLS		0x4012
#define VMCS_ENTRY_MSR_COUNT		0x4014
#define VMCS_SECONDARY_CONTROLS		0x401e
#define VMCS_SECONDARY_CONTROLS		0x401e

#define PROCESSOR_RDPMC_EXITS		BIT(11)
#define PROCESSOR_HAS_SECONDARY		BIT(31)
#define SECONDARY_EPT			BIT(1)
#define SECONDARY_LOGS_DIRTY		BIT(17)
#define EXIT_LOADS_GLOBAL_CTRL		BIT(12)
#define ENTRY_LOADS_DEBUGCTL		BIT(2)
#define ENTRY_LOADS_GLOBAL_CTRL		BIT(13)

#define MISC_TRACE_IN_VMX		BIT(14)
#define OPCODE_RDMSR			0x320f

#define REASON_RDPMC			15
#define REASON_WRMSR			32
#define REASON_EPT_VIOLATION		48
#define REASON_ENTRY_FAILED		BIT(31)

#define MAX_VCPUS			64

/* What each vCPU last asked to have in DS_AREA.  A new vCPU replaces the oldest. */
static struct ds_request {
	u64 vmcs;
	u64 address;
} ds_requests[MAX_VCPUS];

static struct ds_request *find_ds_request(struct cpu *cpu)
{
	for (int i = 0; i < MAX_VCPUS; i++) {
		if (ds_requests[i].vmcs == *cpu->hw.vmcs)
			return &ds_requests[i];
	}
	return NULL;
}

static void note_ds_request(struct cpu *cpu)
{
	static unsigned int oldest;
	struct ds_request *request = find_ds_request(cpu) ?:
				     &ds_requests[oldest++ % MAX_VCPUS];

	request->vmcs = *cpu->hw.vmcs;
	request->address = *cpu->hw.gpr[RDX] << 32 | (u32)*cpu->hw.gpr[RAX];
}

/*
 * KVM does not switch an MSR whose two values are equal, and without KASLR a
 * Linux guest puts its DS area at the same linear address as its host does.
 */
bool vmx_guest_chose_ds_area(struct cpu *cpu)
{
	const struct ds_request *request = find_ds_request(cpu);

	return request && request->address == cpu->pmu.pebs.ds_area;
}

u64 vmx_ept_pointer(struct cpu *cpu)
{
	if (bochs_vmcs_read32(&cpu->hw, VMCS_PROCESSOR_CONTROLS) & PROCESSOR_HAS_SECONDARY &&
	    bochs_vmcs_read32(&cpu->hw, VMCS_SECONDARY_CONTROLS) & SECONDARY_EPT)
		return bochs_vmcs_read64(&cpu->hw, VMCS_EPT_POINTER);
	return 0;
}

static bool entry_loads_msr(struct cpu *cpu, u32 number)
{
	u64 list = bochs_vmcs_read64(&cpu->hw, VMCS_ENTRY_MSR_LIST);
	u32 count = bochs_vmcs_read32(&cpu->hw, VMCS_ENTRY_MSR_COUNT);

	for (u32 i = 0; i < count; i++) {
		u64 entry[2];

		bochs_physical_read(list + i * sizeof(entry), entry, sizeof(entry));
		if (entry[0] == number)
			return true;
	}
	return false;
}

static void load_global_ctrl(struct cpu *cpu, u32 field)
{
	u64 value = bochs_vmcs_read64(&cpu->hw, field);

	if (value & ~generation_counters())
		job_fail("CPU %d: reserved bits in the VMCS's GLOBAL_CTRL, %#lx",
			 cpu->index, value);
	pmu_set_global_ctrl(cpu, value);
}

noinline void vmx_enter(struct cpu *cpu)
{
	u32 controls = bochs_vmcs_read32(&cpu->hw, VMCS_ENTRY_CONTROLS);

	cpu->in_guest = true;
	if (controls & ENTRY_LOADS_DEBUGCTL)
		cpu->pmu.debugctl = bochs_vmcs_read64(&cpu->hw, VMCS_GUEST_DEBUGCTL);
	if (controls & ENTRY_LOADS_GLOBAL_CTRL)
		load_global_ctrl(cpu, VMCS_GUEST_GLOBAL_CTRL);
	if (entry_loads_msr(cpu, MSR_DS_AREA))
		cpu->pmu.pebs.ds_area_is_guests = true;
}

/* The emulator logs the address of each write, where a processor logs that of its page. */
static void align_dirty_log(struct cpu *cpu)
{
	u64 address = bochs_vmcs_read64(&cpu->hw, VMCS_DIRTY_LOG);
	u64 log[PAGE_SIZE / sizeof(u64)];

	bochs_physical_read(address, log, sizeof(log));
	for (size_t i = 0; i < sizeof(log) / sizeof(*log); i++)
		log[i] -= log[i] % PAGE_SIZE;
	bochs_physical_write(address, log, sizeof(log));
}

void vmx_exit(struct cpu *cpu, u32 reason)
{
	struct pebs *pebs = &cpu->pmu.pebs;

	/* A pending interrupt ends a guest's run before its first instruction. */
	if (!cpu->in_guest && !(reason & REASON_ENTRY_FAILED))
		vmx_enter(cpu);

	cpu->in_guest = false;
	cpu->vm_exits++;
	if (pebs->writing)
		pebs_fragile_vm_exit(cpu, reason);
	pebs->ept_violations += pebs->writing && reason == REASON_EPT_VIOLATION;
	pebs->writing = false;
	if (reason == REASON_WRMSR && (u32)*cpu->hw.gpr[RCX] == MSR_DS_AREA)
		note_ds_request(cpu);

	if (bochs_vmcs_read32(&cpu->hw, VMCS_SECONDARY_CONTROLS) & SECONDARY_LOGS_DIRTY)
		align_dirty_log(cpu);

	cpu->pmu.debugctl = 0;
	if (bochs_vmcs_read32(&cpu->hw, VMCS_EXIT_CONTROLS) & EXIT_LOADS_GLOBAL_CTRL)
		load_global_ctrl(cpu, VMCS_HOST_GLOBAL_CTRL);
}

/* The emulator has this MSR itself, so its answer is changed afterwards. */
noinline void vmx_amend_misc(struct cpu *cpu)
{
	u16 opcode;

	if (!cpu->pt.no_vmx && !cpu->in_guest &&
	    cpu_peek(cpu, cpu->step.ip, &opcode, sizeof(opcode)) &&
	    opcode == OPCODE_RDMSR)
		*cpu->hw.gpr[RAX] |= MISC_TRACE_IN_VMX;
}

void vmx_check_rdpmc(struct cpu *cpu)
{
	if (cpu->in_guest &&
	    bochs_vmcs_read32(&cpu->hw, VMCS_PROCESSOR_CONTROLS) & PROCESSOR_RDPMC_EXITS)
		bochs_vm_exit(&cpu->hw, REASON_RDPMC);
}

VALUE_TABLE = {
	CPU_TRUTH("vm.exits", vm_exits),
};
