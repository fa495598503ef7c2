/* SPDX-License-Identifier: GPL-2.0 */
/* What a check needs of the machine.  It is skipped, with the reason, if that is missing. */
#ifndef HARDWARE_REQUIRE_H
#define HARDWARE_REQUIRE_H

#include <stdbool.h>

#include "module.h"

#define SMI_DURATIONS	PMUEXT_SYSFS "/freeze_smi/durations"
#define SMI_FROZEN_CPUS	PMUEXT_SYSFS "/freeze_smi/frozen_cpus"
#define TEXT_SIZE	4096

/* Whether a file of sysfs or proc holds just this line. */
bool file_reads(const char *path, const char *line);

void require_option(bool given, const char *option, const char *effect);
/* Never loads KVM, which changes the mode of every CPU. */
void require_kvm(void);
/* For a check whose verdict is that the kernel does not complain. */
void require_kernel_log(void);
/* That SMIs can be timed now. */
void require_durations(void);

#endif
