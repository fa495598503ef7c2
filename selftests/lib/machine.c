// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

bool machine_present(void)
{
	return machine_call(MACHINE_PROBE, 0, 0, 0).signature == MACHINE_SIGNATURE;
}

static uint64_t call_by_name(enum machine_op op, const char *name, int cpu,
			     uint64_t value)
{
	struct machine_reply reply;

	/* Reading the name makes its page resident. */
	asm volatile("" : : "r"(strlen(name)));
	reply = machine_call(op, (uintptr_t)name, cpu, value);
	if (reply.signature != MACHINE_SIGNATURE)
		errx(EXIT_FAILURE, "%s: not on the emulated machine", name);
	if (reply.result)
		errx(EXIT_FAILURE, "%s on CPU %d: %s", name, cpu,
		     strerror(-reply.result));
	return reply.value;
}

uint64_t machine_get(const char *name, int cpu)
{
	return call_by_name(MACHINE_GET, name, cpu, 0);
}

void machine_set(const char *name, int cpu, uint64_t value)
{
	call_by_name(MACHINE_SET, name, cpu, value);
}
