// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "module.h"
#include "options.h"
#include "state.h"
#include "sysfs.h"

#define LOCK		"/run/pmuext-test-hardware.lock"
#define ONLINE		"/sys/devices/system/cpu/cpu%d/online"
/* The module's last references go in the background, a second or so after an event. */
#define UNLOAD_TRIES	100
#define UNLOAD_PAUSE_US	100000

static bool had_pmuext, had_msr;

void state_lock(void)
{
	int fd = open(LOCK, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct stat info;

	if (fd < 0)
		err(EXIT_TROUBLE, LOCK);
	if (flock(fd, LOCK_EX | LOCK_NB) || fstat(fd, &info) || !info.st_nlink)
		errx(EXIT_TROUBLE, "another hardware check is running");
}

void state_unlock(void)
{
	unlink(LOCK);
}

void state_remember(void)
{
	had_pmuext = module_is_loaded("pmuext");
	had_msr = module_is_loaded("msr");
}

bool state_had_pmuext(void)
{
	return had_pmuext;
}

static bool unload(const char *name)
{
	for (int tries = 0; module_is_loaded(name); tries++) {
		if (!syscall(SYS_delete_module, name, O_NONBLOCK) || errno == ENOENT)
			break;
		if (tries == UNLOAD_TRIES)
			return false;
		usleep(UNLOAD_PAUSE_US);
	}
	return true;
}

static bool bring_online(int cpu)
{
	char online[4];

	sysfs_read(online, sizeof(online), ONLINE, cpu);
	return !strcmp(online, "1") || !sysfs_write("1", ONLINE, cpu);
}

const char *state_restore(void)
{
	const char *left = NULL;

	if (options.write_msrs && !had_msr && !unload("msr"))
		left = "the module msr is in use, and stays loaded";
	if (!had_pmuext && !unload("pmuext"))
		left = "pmuext is in use, and stays loaded";
	if (options.hotplug_cpu != NO_CPU && !bring_online(options.hotplug_cpu))
		left = "the CPU of --hotplug does not come back online";
	return left;
}
