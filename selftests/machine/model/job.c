// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../call.h"
#include "../job_socket.h"
#include "console.h"
#include "job.h"

/* A machine that nobody uses for this long gives its memory back. */
#define IDLE_LIMIT_MS		(30 * 60 * 1000)
/* Keeps an idle shell from spinning through emulated time. */
#define INPUT_WAIT_MS		5
#define MAX_FILES		16

static int client = -1;
/* Our descriptor for each of the job's, or 0, which is Bochs's own input. */
static int files[MAX_FILES];

void job_exit(u8 status)
{
	console_flush();
	fflush(NULL);
	if (client >= 0)
		send(client, &status, sizeof(status), MSG_NOSIGNAL);
	_exit(status);
}

void job_fail(const char *format, ...)
{
	char reason[256];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);

	console_note(reason);
	job_exit(JOB_MACHINE_FAILED);
}

static bool readable(int fd, int wait_ms)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, wait_ms) > 0;
}

void job_check_client(void)
{
	if (client >= 0 && readable(client, 0))
		job_exit(JOB_MACHINE_FAILED);
}

static void start_job(void)
{
	struct job_message message;
	struct job_descriptors *descriptors = job_message_init(&message);

	/* A client that sends nothing only wanted to know that we are up. */
	if (recvmsg(client, &message.header, 0) != 1 || fchdir(descriptors->directory))
		_exit(JOB_MACHINE_FAILED);

	files[MACHINE_STDIN] = descriptors->input;
	files[MACHINE_STDOUT] = descriptors->output;
	console_reopen();
}

s64 job_serve(void)
{
	const struct sockaddr_un address = JOB_SOCKET_ADDRESS;
	int listener;

	if (client >= 0)
		return -EALREADY;

	console_flush();
	listener = socket(AF_UNIX, SOCK_STREAM, 0);
	if (bind(listener, &address, sizeof(address)) || listen(listener, SOMAXCONN))
		job_fail("cannot listen for jobs: %s", strerror(errno));
	/* The emulator's status line has an alarm, which would cut waits short. */
	signal(SIGALRM, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);

	while (readable(listener, IDLE_LIMIT_MS)) {
		int connection = accept(listener, NULL, NULL);

		if (connection >= 0 && !fork()) {
			close(listener);
			client = connection;
			start_job();
			return 0;
		}
		close(connection);
	}
	_exit(0);
}

FILE *job_create(const char *name_format, ...)
{
	char name[MACHINE_NAME_MAX];
	va_list args;
	FILE *file;

	va_start(args, name_format);
	vsnprintf(name, sizeof(name), name_format, args);
	va_end(args);

	file = fopen(name, "w");
	if (!file)
		job_fail("cannot create %s: %s", name, strerror(errno));
	return file;
}

static s64 or_errno(s64 result)
{
	return result < 0 ? -errno : result;
}

static int descriptor(u64 file)
{
	return file < MAX_FILES && files[file] ? files[file] : -1;
}

s64 job_open(const char *name, bool for_writing)
{
	int flags = for_writing ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY;

	if (strchr(name, '/'))
		return -EACCES;

	for (int file = 0; file < MAX_FILES; file++) {
		int fd;

		if (files[file])
			continue;
		fd = open(name, flags, 0644);
		if (fd < 0)
			return -errno;
		files[file] = fd;
		return file;
	}
	return -EMFILE;
}

s64 job_read(u64 file, void *data, size_t size)
{
	if (file == MACHINE_STDIN && !readable(descriptor(file), INPUT_WAIT_MS))
		return -EAGAIN;
	return or_errno(read(descriptor(file), data, size));
}

s64 job_write(u64 file, const void *data, size_t size)
{
	return or_errno(write(descriptor(file), data, size));
}

s64 job_close(u64 file)
{
	if (close(descriptor(file)))
		return -errno;
	files[file] = 0;
	return 0;
}
