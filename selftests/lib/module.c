// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"
#include "sysfs.h"

#define MAX_TOUCHED	8

/* The kernel's modules that the test has asked about, as it found them. */
static struct {
	const char *name;
	bool was_loaded;
} touched[MAX_TOUCHED];
static unsigned int nr_touched;
static bool pmuext_is_ours;
static pid_t owner;

bool module_is_loaded(const char *name)
{
	char state[16];

	return !sysfs_read(state, sizeof(state), "/sys/module/%s/initstate",
			   name);
}

static bool set_loaded(const char *name, bool loaded)
{
	char command[PATH_MAX];

	if (module_is_loaded(name) == loaded)
		return true;
	snprintf(command, sizeof(command), "modprobe %s %s", loaded ? "" : "-r",
		 name);
	return !system(command) && module_is_loaded(name) == loaded;
}

static void restore_modules(void)
{
	/* A forked child inherits the exit handler, but not the duty. */
	if (getpid() != owner)
		return;
	if (pmuext_is_ours && pmuext_try_unload())
		ktap_diag("pmuext is still loaded");
	while (nr_touched--)
		if (!set_loaded(touched[nr_touched].name,
				touched[nr_touched].was_loaded))
			ktap_diag("cannot restore %s", touched[nr_touched].name);
}

static void restore_at_exit(void)
{
	if (owner)
		return;
	owner = getpid();
	atexit(restore_modules);
}

static void remember(const char *name)
{
	for (unsigned int i = 0; i < nr_touched; i++)
		if (!strcmp(touched[i].name, name))
			return;
	if (nr_touched == MAX_TOUCHED)
		ktap_bail("a test may use only %d modules", MAX_TOUCHED);
	touched[nr_touched].name = name;
	touched[nr_touched++].was_loaded = module_is_loaded(name);
	restore_at_exit();
}

void module_require(const char *name)
{
	remember(name);
	if (!set_loaded(name, true))
		ktap_bail("cannot load %s", name);
}

void module_remove(const char *name)
{
	remember(name);
	if (syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT)
		ktap_bail("rmmod %s: %m", name);
}

void pmuext_require_absent(void)
{
	if (module_is_loaded("pmuext"))
		ktap_skip_all("pmuext is already loaded: rmmod it first");
}

void pmuext_load(const char *parameters)
{
	const char *path = getenv("PMUEXT_KO");
	int fd;

	if (!path)
		ktap_bail("set PMUEXT_KO to the path of pmuext.ko");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || syscall(SYS_finit_module, fd, parameters, 0))
		ktap_bail("insmod %s %s: %m", path, parameters);
	close(fd);
	pmuext_is_ours = true;
	restore_at_exit();
}

void pmuext_load_feature(const char *feature)
{
	char status[512];
	int err;

	pmuext_load("");
	err = sysfs_read(status, sizeof(status), PMUEXT_SYSFS "/%s/status",
			 feature);
	if (strcmp(status, "active"))
		ktap_bail("%s: %s", feature, err ? strerror(-err) : status);
}

int pmuext_try_unload(void)
{
	if (syscall(SYS_delete_module, "pmuext", O_NONBLOCK))
		return -errno;
	pmuext_is_ours = false;
	return 0;
}

bool pmuext_unloads_soon(void)
{
	for (int i = 0; i < 50; i++) {
		if (!pmuext_try_unload())
			return true;
		usleep(100000);
	}
	return false;
}

void pmuext_unload(void)
{
	int err = pmuext_try_unload();

	if (err)
		ktap_bail("rmmod pmuext: %s", strerror(-err));
}
