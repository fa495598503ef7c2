/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a program inside the emulated machine talks to the model.
 *
 * A call is a CPUID instruction with a leaf that no processor defines.  It
 * needs no privilege, costs one instruction, and is harmless on real hardware.
 * Inside a KVM guest it exits to KVM and never reaches the model.
 */
#ifndef MACHINE_CALL_H
#define MACHINE_CALL_H

#include <stdint.h>

#define MACHINE_LEAF		0x4d414348
/* What the model leaves in EBX, and hardware does not. */
#define MACHINE_SIGNATURE	0x78756d70

#define MACHINE_NAME_MAX	256
#define MACHINE_ALL_CPUS	(-1)

/* The descriptors that a job starts with. */
#define MACHINE_STDIN		0
#define MACHINE_STDOUT		1

/*
 * ECX holds the operation; RDI, RSI and R8 hold the arguments.  The result, or
 * a negative errno, comes back in R8, and the value of a GET in RSI.  Buffers
 * and names must be resident, since the model takes no page fault.
 */
enum machine_op {
	MACHINE_PROBE,
	MACHINE_GET,		/* name, cpu */
	MACHINE_SET,		/* name, cpu, value */
	MACHINE_SERVE,		/* returns once in each job's copy */
	MACHINE_OPEN,		/* name in the job's directory, for writing? */
	MACHINE_READ,		/* descriptor, buffer, length */
	MACHINE_WRITE,		/* descriptor, buffer, length */
	MACHINE_CLOSE,		/* descriptor */
	MACHINE_EXIT,		/* status */
};

struct machine_reply {
	int64_t result;
	uint64_t value;
	uint32_t signature;
};

static inline struct machine_reply machine_call(enum machine_op op, uint64_t a,
						uint64_t b, uint64_t c)
{
	register uint64_t r8 asm("r8") = c;
	uint32_t eax = MACHINE_LEAF, ebx, ecx = op, edx;

	asm volatile("cpuid"
		     : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx), "+S"(b), "+r"(r8)
		     : "D"(a) : "memory");
	return (struct machine_reply){ r8, b, ebx };
}

#endif /* MACHINE_CALL_H */
