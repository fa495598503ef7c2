// SPDX-License-Identifier: GPL-2.0
/*
 * linux_guest_work IN_LOOP IN_CHASE [PAUSED RESUME]: so many loads in loop_run(),
 * and then so many in chase(), for a guest's perf to sample.  Between the two it
 * waits for a reader of the FIFO PAUSED, and then for a writer of RESUME.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "loop.h"

static __attribute__((noipa)) void chase(uint64_t loads)
{
	void *volatile ring = (void *)&ring;
	void *volatile *at = &ring;

	while (loads--)
		at = *at;
}

/* Opening a FIFO waits for the other end. */
static void meet(const char *fifo, int flags)
{
	int fd = open(fifo, flags);

	if (fd < 0)
		err(EXIT_FAILURE, "%s", fifo);
	close(fd);
}

static uint64_t parse(const char *text)
{
	char *end;
	long long count = strtoll(text, &end, 10);

	if (*end || count <= 0)
		errx(EXIT_FAILURE, "'%s' is not a positive number", text);
	return count;
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 5)
		errx(EXIT_FAILURE, "usage: %s IN_LOOP IN_CHASE [PAUSED RESUME]", argv[0]);

	loop_run(parse(argv[1]));
	if (argc == 5) {
		meet(argv[3], O_WRONLY);
		meet(argv[4], O_RDONLY);
	}
	chase(parse(argv[2]));
	return EXIT_SUCCESS;
}
