// SPDX-License-Identifier: GPL-2.0
/* The model's own view of what a processor has mapped. */
#include "cpu.h"

static bool copy(struct cpu *cpu, u64 linear, void *data, size_t size, bool in)
{
	for (size_t done = 0, part; done < size; done += part) {
		u64 physical;

		if (!bochs_translate(&cpu->hw, linear + done, &physical))
			return false;
		part = min(size - done, PAGE_SIZE - physical % PAGE_SIZE);
		if (in)
			bochs_physical_write(physical, data + done, part);
		else
			bochs_physical_read(physical, data + done, part);
	}
	return true;
}

bool cpu_peek(struct cpu *cpu, u64 linear, void *data, size_t size)
{
	return copy(cpu, linear, data, size, false);
}

bool cpu_poke(struct cpu *cpu, u64 linear, void *data, size_t size)
{
	return copy(cpu, linear, data, size, true);
}
