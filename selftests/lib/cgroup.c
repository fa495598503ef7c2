// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "sysfs.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define CGROUP		CGROUP_ROOT "/pmuext_test"

int cgroup_create(void)
{
	/* perf's controller is implicit, but only once some other is enabled. */
	if (sysfs_write("+pids", CGROUP_ROOT "/cgroup.subtree_control") || mkdir(CGROUP, 0755))
		ktap_bail(CGROUP ": %m");
	return open(CGROUP, O_RDONLY | O_CLOEXEC);
}

void cgroup_destroy(int fd)
{
	close(fd);
	rmdir(CGROUP);
}

static void join(const char *cgroup)
{
	if (sysfs_write("0", "%s/cgroup.procs", cgroup))
		ktap_bail("cannot join %s", cgroup);
}

void cgroup_enter(void)
{
	join(CGROUP);
}

void cgroup_leave(void)
{
	join(CGROUP_ROOT);
}
