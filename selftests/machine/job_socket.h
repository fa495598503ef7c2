/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a job reaches a booted machine.  The client connects to the socket in the
 * machine's directory and sends one byte, with three descriptors.  The job's
 * exit status comes back as one byte, and hanging up ends the job.
 */
#ifndef MACHINE_JOB_SOCKET_H
#define MACHINE_JOB_SOCKET_H

#include <sys/socket.h>
#include <sys/un.h>

/* The status of a job that the machine failed, whatever its command did. */
#define JOB_MACHINE_FAILED	125

/* Relative, since the path of a socket has room for few characters. */
#define JOB_SOCKET_ADDRESS	{ AF_UNIX, "socket" }

struct job_descriptors {
	int directory;
	int input;
	int output;
};

struct job_message {
	struct msghdr header;
	struct iovec payload;
	char byte;

	union {
		struct cmsghdr align;
		char bytes[CMSG_SPACE(sizeof(struct job_descriptors))];
	} control;
};

/* Prepares @message for sendmsg() or recvmsg(); returns the part that varies. */
static inline struct job_descriptors *job_message_init(struct job_message *message)
{
	struct cmsghdr *control = &message->control.align;

	*message = (struct job_message){
		.header.msg_iov = &message->payload,
		.header.msg_iovlen = 1,
		.header.msg_control = &message->control,
		.header.msg_controllen = sizeof(message->control),
		.payload = { &message->byte, 1 },
	};
	control->cmsg_level = SOL_SOCKET;
	control->cmsg_type = SCM_RIGHTS;
	control->cmsg_len = CMSG_LEN(sizeof(struct job_descriptors));
	return (struct job_descriptors *)CMSG_DATA(control);
}

#endif /* MACHINE_JOB_SOCKET_H */
