// SPDX-License-Identifier: GPL-2.0
/* crash_kernel ADDRESS: loads an empty page there as the crash kernel, which never runs. */
#include <err.h>
#include <linux/kexec.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	unsigned long address = argc > 1 ? strtoul(argv[1], NULL, 16) : 0;
	struct kexec_segment page = { .mem = (void *)address, .memsz = getpagesize() };

	if (syscall(SYS_kexec_load, address, 1, &page, KEXEC_ON_CRASH))
		err(EXIT_FAILURE, "kexec_load");
	return EXIT_SUCCESS;
}
