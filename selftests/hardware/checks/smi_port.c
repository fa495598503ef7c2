// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdint.h>
#include <sys/io.h>
#include <unistd.h>

#include "ktap.h"
#include "smi_port.h"

#define FADT		"/sys/firmware/acpi/tables/FACP"
#define FADT_SMI_CMD	48
/* In the FADT, 0 stands for a command that the firmware does not have. */
#define NO_COMMAND	0

static uint32_t port;

void smi_port_open(void)
{
	int fd = open(FADT, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || pread(fd, &port, sizeof(port), FADT_SMI_CMD) != sizeof(port) || !port ||
	    port > UINT16_MAX)
		ktap_skip_all("ACPI names no port that raises an SMI");
	close(fd);
	if (ioperm(port, 1, 1))
		ktap_skip_all("the kernel forbids access to ports, as under lockdown: %m");
}

void smi_port_raise(void)
{
	outb(NO_COMMAND, port);
}
