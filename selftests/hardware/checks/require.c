// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "require.h"
#include "sysfs.h"

bool file_reads(const char *path, const char *line)
{
	char text[TEXT_SIZE];

	return !sysfs_read(text, sizeof(text), "%s", path) && !strcmp(text, line);
}

void require_option(bool given, const char *option, const char *effect)
{
	if (!given)
		ktap_skip_all("it needs %s, which %s", option, effect);
}

static void require_device(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		ktap_skip_all("%s: %m", path);
	close(fd);
}

void require_kvm(void)
{
	if (!module_is_loaded("kvm_intel"))
		ktap_skip_all("the module kvm_intel is not loaded");
	if (file_reads("/sys/module/kvm/parameters/enable_pmu", "N"))
		ktap_skip_all("KVM gives guests no PMU");
	require_device("/dev/kvm", O_RDWR);
}

void require_kernel_log(void)
{
	require_device("/dev/kmsg", O_RDONLY);
}

void require_durations(void)
{
	char text[256];

	sysfs_read(text, sizeof(text), SMI_DURATIONS);
	if (strcmp(text, "available"))
		ktap_skip_all("the timing of SMIs is %s", text);
}
