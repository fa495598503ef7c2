// SPDX-License-Identifier: GPL-2.0
/* A VM for shell tests: its guest samples on one counter, now and then. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "event.h"
#include "guest_pebs.h"

#define PAUSE_US	50000

int main(int argc, char **argv)
{
	struct guest_pebs pebs = {};
	unsigned int counter;
	struct vm *vm;

	if (argc != 2 || sscanf(argv[1], "%u", &counter) != 1 ||
	    counter >= GUEST_COUNTERS)
		errx(EXIT_FAILURE, "usage: run_guest COUNTER (0 to %d)",
		     GUEST_COUNTERS - 1);
	pebs.events[counter] = EVENT_BRANCHES;

	vm = vm_create(1);
	guest_pebs_start(&vm->vcpus[0], &pebs);
	puts("running");
	fflush(stdout);
	for (;;) {
		guest_pebs_run(&vm->vcpus[0], 1);
		usleep(PAUSE_US);
	}
}
