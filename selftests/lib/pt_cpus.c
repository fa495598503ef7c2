// SPDX-License-Identifier: GPL-2.0
#include "machine.h"
#include "pt_cpus.h"

void pt_cpu_make_rich(int cpu)
{
	machine_set("pt.cpuid.ebx", cpu, 0x1bf);
}

void pt_cpu_make_liar(int cpu)
{
	machine_set("pt.cpuid.ebx", cpu, 0x3f);
	machine_set("pt.refuse.bits", cpu, 0x1032);
	machine_set("pt.refuse.mtc", cpu, 0x200);
	machine_set("pt.refuse.cyc", cpu, 0x1ffe);
	machine_set("pt.refuse.psb", cpu, 0x30);
	machine_set("pt.needs_branch", cpu, 1);
}

void pt_cpu_make_weak(int cpu)
{
	machine_set("pt.cpuid.ebx", cpu, 0x7);
	machine_set("pt.cpuid.eax1", cpu, 1);
	machine_set("pt.cpuid.ebx1", cpu, 0x000f000f);
}

void pt_cpu_make_single_entry(int cpu)
{
	machine_set("pt.cpuid.ecx", cpu, 1);
}
