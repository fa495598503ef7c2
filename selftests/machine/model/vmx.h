/* SPDX-License-Identifier: GPL-2.0 */
/* What VM entry and exit do to the PMU, which the emulator leaves out. */
#ifndef MODEL_VMX_H
#define MODEL_VMX_H

#include "cpu.h"

#define MSR_VMX_MISC	0x485

/* Called after the entry's MSR list is loaded, and before the exit's. */
void vmx_enter(struct cpu *cpu);
void vmx_exit(struct cpu *cpu, u32 reason);

/* Does not return if the hypervisor intercepts RDPMC. */
void vmx_check_rdpmc(struct cpu *cpu);
bool vmx_guest_chose_ds_area(struct cpu *cpu);
/* Of the guest that is running, or 0 if it has no EPT. */
u64 vmx_ept_pointer(struct cpu *cpu);
void vmx_amend_misc(struct cpu *cpu);

#endif /* MODEL_VMX_H */
