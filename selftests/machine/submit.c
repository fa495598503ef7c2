// SPDX-License-Identifier: GPL-2.0
/*
 * submit MACHINE [JOB]: run the job in directory JOB on a copy of the machine
 * that is serving in directory MACHINE, and exit with its status.  Without
 * JOB, only find out whether the machine is serving.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "job_socket.h"

int main(int argc, char **argv)
{
	const struct sockaddr_un address = JOB_SOCKET_ADDRESS;
	struct job_message message;
	struct job_descriptors *descriptors = job_message_init(&message);
	int machine = socket(AF_UNIX, SOCK_STREAM, 0);
	unsigned char status;

	if (argc < 2 || argc > 3)
		errx(JOB_MACHINE_FAILED, "usage: submit MACHINE [JOB]");

	if (argc == 3) {
		descriptors->directory = open(argv[2], O_RDONLY | O_DIRECTORY);
		if (descriptors->directory < 0)
			err(JOB_MACHINE_FAILED, "%s", argv[2]);
	}
	if (chdir(argv[1]) || connect(machine, &address, sizeof(address))) {
		if (argc == 2)
			return EXIT_FAILURE;
		err(JOB_MACHINE_FAILED, "no machine in %s", argv[1]);
	}
	if (argc == 2)
		return EXIT_SUCCESS;

	descriptors->input = STDIN_FILENO;
	descriptors->output = STDOUT_FILENO;
	if (sendmsg(machine, &message.header, 0) != 1)
		err(JOB_MACHINE_FAILED, "cannot send the job");
	if (read(machine, &status, sizeof(status)) != sizeof(status))
		errx(JOB_MACHINE_FAILED, "the emulator died");
	return status;
}
