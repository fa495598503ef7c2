// SPDX-License-Identifier: GPL-2.0
/* KVM's debugfs lists VMs too, but is root's alone, and absent under lockdown. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guest_process.h"
#include "sysfs.h"
#include "util.h"

#define VM_LINK		"anon_inode:kvm-vm"
#define VCPU_LINK	"anon_inode:kvm-vcpu:"

#define START_TIME_FIELD 22

struct holdings {
	bool vm;
	/* Each ID once, since a VMM may duplicate a vCPU's descriptor. */
	long *vcpu_ids;
	unsigned int vcpus;
};

static void note_vcpu(struct holdings *held, long id)
{
	for (unsigned int i = 0; i < held->vcpus; i++)
		if (held->vcpu_ids[i] == id)
			return;
	held->vcpu_ids = xreallocarray(held->vcpu_ids, held->vcpus + 1, sizeof(id));
	held->vcpu_ids[held->vcpus++] = id;
}

/* Returns 0 or an errno. */
static int note_descriptor(struct holdings *held, DIR *dir, const char *name)
{
	char link[sizeof(VCPU_LINK "2147483647")] = "";

	/* A descriptor may be closed at any moment. */
	if (readlinkat(dirfd(dir), name, link, sizeof(link) - 1) < 0)
		return errno == ENOENT ? 0 : errno;
	if (!strcmp(link, VM_LINK))
		held->vm = true;
	else if (!strncmp(link, VCPU_LINK, strlen(VCPU_LINK)))
		note_vcpu(held, atol(link + strlen(VCPU_LINK)));
	return 0;
}

/* Returns 0 or an errno. */
static int read_holdings(struct holdings *held, pid_t pid)
{
	char *path = xasprintf("/proc/%d/fd", pid);
	DIR *dir = opendir(path);
	int error = dir ? 0 : errno;
	const struct dirent *entry;

	while (!error && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			error = note_descriptor(held, dir, entry->d_name);
	if (dir)
		closedir(dir);
	free(path);
	return error;
}

/* Returns false if the process has gone. */
static bool read_start_time(struct guest_process *process)
{
	char *dir = xasprintf("/proc/%d", process->pid);
	char *stat = sysfs_read(dir, "stat");
	/* The second field is the name, which may hold spaces and parentheses. */
	const char *field = stat ? strrchr(stat, ')') : NULL;
	bool found;

	for (int i = 2; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	found = field && sscanf(field, "%llu", &process->start_time) == 1;
	free(stat);
	free(dir);
	return found;
}

enum answer guest_holds_vm(struct guest_process *process)
{
	struct holdings held = {};
	int error = read_holdings(&held, process->pid);

	free(held.vcpu_ids);
	process->vcpus = held.vcpus;
	/* A vCPU keeps its VM alive. */
	if (held.vm || held.vcpus)
		return YES;
	return error && error != ENOENT && error != ESRCH ? UNKNOWN : NO;
}

static void scan_process(struct guest_scan *scan, pid_t pid)
{
	struct guest_process process = { .pid = pid };
	enum answer holds_vm = guest_holds_vm(&process);

	if (holds_vm == UNKNOWN)
		scan->complete = false;
	if (holds_vm != YES || !read_start_time(&process))
		return;
	scan->processes = xreallocarray(scan->processes, scan->count + 1, sizeof(process));
	scan->processes[scan->count++] = process;
}

struct guest_scan guest_scan(void)
{
	/* With hidepid, others' processes are not even listed. */
	struct guest_scan scan = { .complete = sysfs_exists("/proc/1") };
	char **names = sysfs_list("/proc");
	pid_t self = getpid();

	if (!names)
		err(EXIT_FAILURE, "cannot list /proc");
	for (char **name = names; *name; name++) {
		pid_t pid = atoi(*name);

		/* Our own events may be most of the machine's descriptors. */
		if (pid && pid != self)
			scan_process(&scan, pid);
	}
	sysfs_free_list(names);
	return scan;
}

/* A long list of groups can push a key beyond the page that sysfs_read() takes. */
long long guest_status_number(pid_t pid, const char *key)
{
	char *path = xasprintf("/proc/%d/status", pid);
	size_t size, length = strlen(key);
	FILE *file = fopen(path, "re");
	long long number = -1;
	char *line = NULL;

	free(path);
	if (!file)
		return -1;
	while (number < 0 && getline(&line, &size, file) > 0)
		if (!strncmp(line, key, length) && line[length] == ':')
			number = atoll(line + length + 1);
	free(line);
	fclose(file);
	return number;
}

char **guest_threads(pid_t pid)
{
	char *path = xasprintf("/proc/%d/task", pid);
	char **threads = sysfs_list(path);

	free(path);
	return threads;
}
