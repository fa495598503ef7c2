// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmu_view.h"
#include "sysfs.h"
#include "text.h"
#include "util.h"

#define PMU_DIR		"/bus/event_source/devices"
#define VIEW_FLAGS	(MS_NOSUID | MS_NODEV | MS_NOEXEC)

/* The directories that lead to PMU_DIR, each with the entry that leads on. */
static const struct {
	const char *dir, *next;
} way_down[] = {
	{ "", "bus" },
	{ "/bus", "event_source" },
	{ "/bus/event_source", "devices" },
};

struct link {
	const char *name;
	const char *target;
	struct link *next;
};

/* Where the sysfs at @root keeps the PMU that it lists as @name, or NULL. */
static char *read_pmu_link(const char *root, const char *name)
{
	char *path = xasprintf("%s" PMU_DIR "/%s", root, name);
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	free(path);
	return length < 0 ? NULL : xasprintf("%.*s", (int)length, target);
}

bool pmu_view_shows(const char *root, const struct pmu_rename *rename)
{
	char *target = read_pmu_link(root, rename->alias);
	bool shows = target && !strcmp(basename(target), rename->pmu);

	free(target);
	return shows;
}

static void add_link(struct link **list, const char *name, const char *target)
{
	struct link *link = xreallocarray(NULL, 1, sizeof(*link));

	*link = (struct link){ name, target, *list };
	*list = link;
}

/* The kernel's targets are relative, and hold in either kind of view. */
static struct link *list_pmus(const struct pmu_rename *rename)
{
	const char *target = read_pmu_link("/sys", rename->pmu);
	char **name = target ? sysfs_list("/sys" PMU_DIR) : NULL;
	struct link *list = NULL;

	if (!name)
		err(EXIT_FAILURE, "cannot find %s in /sys" PMU_DIR, rename->pmu);
	add_link(&list, rename->alias, target);
	for (; *name; name++) {
		if (!strcmp(*name, rename->pmu) || !strcmp(*name, rename->alias))
			continue;
		/* A PMU may have gone since the listing. */
		target = read_pmu_link("/sys", *name);
		if (target)
			add_link(&list, *name, target);
	}
	return list;
}

static int write_links(const char *dir, const struct link *link)
{
	int error = 0;

	for (; link && !error; link = link->next) {
		char *path = xasprintf("%s/%s", dir, link->name);

		error = symlink(link->target, path);
		free(path);
	}
	return error;
}

bool pmu_view_enter(const struct pmu_rename *rename)
{
	const struct link *pmus = list_pmus(rename);
	const char *dir = "/sys" PMU_DIR;

	if (unshare(CLONE_NEWNS)) {
		if (errno == EPERM)
			return false;
		err(EXIT_FAILURE, "cannot make a mount namespace");
	}
	/* The host's later mounts and unmounts arrive, and none goes back. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		err(EXIT_FAILURE, "cannot keep mounts under / from reaching the host");
	if (mount("pmuext", dir, "tmpfs", VIEW_FLAGS, "mode=755") ||
	    write_links(dir, pmus) ||
	    mount(NULL, dir, NULL, MS_REMOUNT | MS_RDONLY | VIEW_FLAGS, NULL))
		err(EXIT_FAILURE, "cannot replace %s", dir);
	return true;
}

/* Mirrors /sys@dir with links, but for @next, which becomes a directory. */
static int mirror(const char *root, const char *dir, const char *next)
{
	const char *real = xasprintf("/sys%s", dir);
	const char *copy = xasprintf("%s%s", root, dir);
	char **name = sysfs_list(real);
	struct link *list = NULL;

	if (!name)
		return -1;
	for (; *name; name++)
		if (strcmp(*name, next))
			add_link(&list, *name, xasprintf("%s/%s", real, *name));
	return write_links(copy, list) ?:
	       mkdir(xasprintf("%s/%s", copy, next), 0700);
}

static int fill_tree(const char *root, const struct link *pmus)
{
	for (size_t i = 0; i < ARRAY_SIZE(way_down); i++)
		if (mirror(root, way_down[i].dir, way_down[i].next))
			return -1;
	return write_links(xasprintf("%s" PMU_DIR, root), pmus);
}

char *pmu_view_create(const struct pmu_rename *rename)
{
	const struct link *pmus = list_pmus(rename);
	const char *parent = getenv("TMPDIR");
	char *root;

	if (!parent || !*parent)
		parent = "/tmp";
	/* The command may change its working directory. */
	root = realpath(parent, NULL);
	if (root)
		root = mkdtemp(xasprintf("%s/pmuext-XXXXXX", root));
	if (!root) {
		text_warn("cannot make a temporary directory in", parent);
		exit(EXIT_FAILURE);
	}
	if (fill_tree(root, pmus)) {
		text_warn("cannot mirror /sys in", root);
		pmu_view_remove(root);
		exit(EXIT_FAILURE);
	}
	return root;
}

static int remove_entry(const char *path, const struct stat *info, int type,
			struct FTW *position)
{
	(void)info;
	(void)position;
	return type == FTW_DP ? rmdir(path) : unlink(path);
}

void pmu_view_remove(const char *root)
{
	/* FTW_PHYS keeps the walk from following our links into /sys. */
	if (nftw(root, remove_entry, ARRAY_SIZE(way_down) + 1,
		 FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
		text_warn("cannot remove", root);
}
