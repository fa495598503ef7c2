// SPDX-License-Identifier: GPL-2.0
/* The "machine" command, which runs inside the emulated machine. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine.h"

#define BUFFER_SIZE		(64 << 10)
#define KEYBOARD_POLL_MS	20

static const char usage[] =
	"usage: machine present              succeed on the emulated machine\n"
	"       machine get NAME [CPU]       print one of the model's values\n"
	"       machine set NAME VALUE [CPU]\n"
	"       machine fetch FILE           copy a job's file to standard output\n"
	"       machine store [FILE]         copy standard input to it, or to the user\n"
	"       machine shell | serve | exit STATUS";

static char *buffer;

static int64_t call(enum machine_op op, uint64_t a, const void *b, uint64_t c)
{
	int64_t result = machine_call(op, a, (uintptr_t)b, c).result;

	if (result < 0 && result != -EAGAIN)
		errx(EXIT_FAILURE, "%s", strerror(-result));
	return result;
}

static long long parse(const char *text)
{
	char *end;
	long long value = strtoull(text, &end, 0);

	if (end == text || *end)
		errx(EXIT_FAILURE, "'%s' is not a number", text);
	return value;
}

static int cpu_argument(const char *text)
{
	return text ? parse(text) : MACHINE_ALL_CPUS;
}

/* The model writes behind the kernel's back: the pages must be ours alone. */
static void allocate_buffer(void)
{
	buffer = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	if (buffer == MAP_FAILED)
		err(EXIT_FAILURE, "cannot allocate a buffer");
}

static int open_file(const char *name, bool for_writing)
{
	return call(MACHINE_OPEN, (uintptr_t)name, (void *)for_writing, 0);
}

/* These two move one buffer, and return false at the end of their input. */
static bool copy_in(int file, int fd)
{
	int64_t size = call(MACHINE_READ, file, buffer, BUFFER_SIZE);

	if (size > 0 && write(fd, buffer, size) != size)
		err(EXIT_FAILURE, "cannot write");
	return size;
}

static bool copy_out(int fd, int file)
{
	ssize_t size = read(fd, buffer, BUFFER_SIZE);

	for (ssize_t done = 0; done < size; )
		done += call(MACHINE_WRITE, file, buffer + done, size - done);
	return size > 0;
}

static int fetch(const char *name)
{
	int file = open_file(name, false);

	allocate_buffer();
	while (copy_in(file, STDOUT_FILENO))
		;
	return call(MACHINE_CLOSE, file, NULL, 0);
}

static int store(const char *name)
{
	int file = name ? open_file(name, true) : MACHINE_STDOUT;

	allocate_buffer();
	while (copy_out(STDIN_FILENO, file))
		;
	return name ? call(MACHINE_CLOSE, file, NULL, 0) : EXIT_SUCCESS;
}

static int shell(void)
{
	struct pollfd terminal = { .events = POLLIN };
	pid_t child = forkpty(&terminal.fd, NULL, NULL, NULL);
	bool typing = true;
	int status;

	if (child < 0)
		err(EXIT_FAILURE, "cannot make a terminal");
	if (!child) {
		execlp("sh", "sh", NULL);
		err(EXIT_FAILURE, "sh");
	}

	allocate_buffer();
	while (!poll(&terminal, 1, KEYBOARD_POLL_MS) ||
	       copy_out(terminal.fd, MACHINE_STDOUT)) {
		if (typing && !copy_in(MACHINE_STDIN, terminal.fd)) {
			typing = false;
			dprintf(terminal.fd, "exit\n");
		}
	}
	waitpid(child, &status, 0);
	return WEXITSTATUS(status);
}

static bool is(int argc, char **argv, const char *name, int least, int most)
{
	return argc - 2 >= least && argc - 2 <= most && !strcmp(argv[1], name);
}

int main(int argc, char **argv)
{
	if (is(argc, argv, "present", 0, 0))
		return !machine_present();
	if (!machine_present())
		errx(EXIT_FAILURE, "not on the emulated machine");

	if (is(argc, argv, "get", 1, 2))
		printf("%" PRIu64 "\n", machine_get(argv[2], cpu_argument(argv[3])));
	else if (is(argc, argv, "set", 2, 3))
		machine_set(argv[2], cpu_argument(argv[4]), parse(argv[3]));
	else if (is(argc, argv, "fetch", 1, 1))
		return fetch(argv[2]);
	else if (is(argc, argv, "store", 0, 1))
		return store(argv[2]);
	else if (is(argc, argv, "shell", 0, 0))
		return shell();
	else if (is(argc, argv, "serve", 0, 0))
		call(MACHINE_SERVE, 0, NULL, 0);
	else if (is(argc, argv, "exit", 1, 1))
		call(MACHINE_EXIT, parse(argv[2]), NULL, 0);
	else
		errx(EXIT_FAILURE, "bad arguments\n%s", usage);
	return EXIT_SUCCESS;
}
