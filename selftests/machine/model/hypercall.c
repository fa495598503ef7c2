// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "../call.h"
#include "hypercall.h"
#include "job.h"
#include "value.h"

#define MAX_TRANSFER	(1 << 20)

static u8 transfer[MAX_TRANSFER];

static s64 call_by_name(struct cpu *cpu, u32 op, u64 address, u64 a, u64 b)
{
	char name[MACHINE_NAME_MAX];
	size_t length = 0;

	do {
		if (length == sizeof(name))
			return -ENAMETOOLONG;
		if (!cpu_peek(cpu, address + length, &name[length], 1))
			return -EFAULT;
	} while (name[length++]);

	if (op == MACHINE_GET)
		return value_get(name, a, cpu->hw.gpr[RSI]);
	if (op == MACHINE_SET)
		return value_set(name, a, b);
	return job_open(name, a);
}

static s64 read_in(struct cpu *cpu, u64 file, u64 buffer, u64 size)
{
	s64 got = job_read(file, transfer, min(size, MAX_TRANSFER));

	return got > 0 && !cpu_poke(cpu, buffer, transfer, got) ? -EFAULT : got;
}

static s64 write_out(struct cpu *cpu, u64 file, u64 buffer, u64 size)
{
	size = min(size, MAX_TRANSFER);
	if (!cpu_peek(cpu, buffer, transfer, size))
		return -EFAULT;
	return job_write(file, transfer, size);
}

static s64 dispatch(struct cpu *cpu, u32 op, u64 a, u64 b, u64 c)
{
	switch (op) {
	case MACHINE_PROBE:
		return 0;
	case MACHINE_GET:
	case MACHINE_SET:
	case MACHINE_OPEN:
		return call_by_name(cpu, op, a, b, c);
	case MACHINE_SERVE:
		return job_serve();
	case MACHINE_READ:
		return read_in(cpu, a, b, c);
	case MACHINE_WRITE:
		return write_out(cpu, a, b, c);
	case MACHINE_CLOSE:
		return job_close(a);
	case MACHINE_EXIT:
		job_exit(a);
	default:
		return -EINVAL;
	}
}

void hypercall(struct cpu *cpu, u32 op)
{
	u64 **gpr = cpu->hw.gpr;

	*gpr[R8] = dispatch(cpu, op, *gpr[RDI], *gpr[RSI], *gpr[R8]);
}
