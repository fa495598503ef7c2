// SPDX-License-Identifier: GPL-2.0
/* The fuzzer's calls that change the world around its events. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"
#include "fuzz.h"
#include "loop.h"
#include "machine.h"
#include "module.h"
#include "sysfs.h"

#define NR_CHILDREN	3
#define MAX_FILES	512

static pid_t children[NR_CHILDREN];
static struct file_list {
	char *paths[MAX_FILES];
	unsigned int count;
} readable, writable;

static int note_file(const char *path, const struct stat *info, int type, struct FTW *where)
{
	struct file_list *list = info->st_mode & 0200 ? &writable : &readable;

	/* These are the driver core's, and perf's. */
	if (strstr(path, "/power/") || strstr(path, "/uevent") || strstr(path, "_mux_"))
		return 0;
	if (type == FTW_F && list->count < MAX_FILES)
		list->paths[list->count++] = strdup(path);
	return 0;
}

void fuzz_find_files(void)
{
	char path[128];

	nftw(PMUEXT_SYSFS, note_file, 8, FTW_PHYS);
	for (int i = 0; i < FUZZ_MAX_PMUS; i++) {
		snprintf(path, sizeof(path), PMU_SYSFS "/%s/.", fuzz_tally->pmus[i].name);
		if (fuzz_tally->pmus[i].ours)
			nftw(path, note_file, 8, FTW_PHYS);
	}
}

static void read_file(void)
{
	const struct file_list *list = writable.count && fuzz_one_in(3) ? &writable : &readable;
	const char *path = list->paths[fuzz_below(list->count)];
	off_t offset = fuzz_one_in(2) ? 0 : fuzz_one_in(2) ? getpid() * 8 : (off_t)fuzz_edge();
	char text[4096];
	int fd;

	fuzz_log("read %s at %ld", path, offset);
	fuzz_count(calls);
	fd = open(path, O_RDONLY);
	if (pread(fd, text, offset ? 8 : sizeof(text), offset) < 0)
		fuzz_log("  %m");
	close(fd);
}

static void write_file(void)
{
	static const char *const words[] = {
		"0", "1", "0\n", "off", "ON", "observe", "Dedicate\n", "", "\n", " 1", "-1", "\xff",
	};
	const char *path = writable.paths[fuzz_below(writable.count)];
	char text[5000];

	if (fuzz_one_in(20))
		snprintf(text, sizeof(text), "%0*d", fuzz_below(sizeof(text)), 1);
	else if (fuzz_one_in(4))
		snprintf(text, sizeof(text), "%lu", fuzz_one_in(2) ? fuzz_edge() : (uint64_t)getpid());
	else
		strcpy(text, FUZZ_PICK(words));

	fuzz_log("write %zu bytes to %s", strlen(text), path ?: "nothing");
	if (path)
		fuzz_count(calls);
	if (path && !sysfs_write(text, "%s", path))
		fuzz_count(files_written);
}

pid_t fuzz_some_child(void)
{
	return FUZZ_PICK(children);
}

static void end_child(pid_t *child)
{
	if (*child > 0 && !kill(*child, SIGKILL))
		waitpid(*child, NULL, 0);
	*child = 0;
}

static void do_nothing(int number)
{
}

/* It keeps the descriptors that it was born with, and any inherited events. */
static void start_child(void)
{
	pid_t *child = &FUZZ_PICK(children);
	unsigned int rounds = 1 + fuzz_below(40);
	bool execs = fuzz_one_in(3);

	fuzz_log("fork %td, for %u rounds%s", child - children, rounds, execs ? " and exec" : "");
	end_child(child);
	*child = fork();
	if (*child)
		return;

	signal(SIGUSR1, do_nothing);
	while (rounds--) {
		loop_run(3000);
		usleep(2000);
	}
	if (execs)
		execl("/bin/sleep", "sleep", "1", NULL);
	_exit(0);
}

static void signal_child(void)
{
	static const int signals[] = { SIGSTOP, SIGCONT, SIGCONT, SIGUSR1, SIGTERM };
	pid_t child = fuzz_some_child();
	int number = FUZZ_PICK(signals);

	fuzz_log("signal %d to %d", number, child);
	if (child > 0)
		kill(child, number);
}

void fuzz_end_children(void)
{
	for (int i = 0; i < NR_CHILDREN; i++)
		end_child(&children[i]);
}

static void work(void)
{
	fuzz_log("work");
	if (machine_present())
		machine_set("pt.padding", MACHINE_ALL_CPUS, fuzz_one_in(2) ? fuzz_below(100) : 0);
	loop_run(1 + fuzz_below(3000));
	if (fuzz_one_in(4))
		usleep(fuzz_below(2000));
}

static void migrate(void)
{
	pid_t task = fuzz_one_in(2) ? fuzz_some_child() : 0;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(fuzz_below(FUZZ_CPUS), &set);
	fuzz_log("migrate %d", task);
	sched_setaffinity(task, sizeof(set), &set);
}

static void disturb_hardware(void)
{
	int cpu = fuzz_below(FUZZ_CPUS);

	fuzz_log("an SMI and a late PMI on CPU %d", cpu);
	if (!machine_present())
		return;
	machine_set("smi.cycles", cpu, 3000);
	machine_set("smi.after", cpu, 1 + fuzz_below(20000));
	machine_set("pmi.skid", cpu, fuzz_one_in(2) ? fuzz_below(500) : 0);
}

static void replug_cpu(void)
{
	fuzz_log("take CPU %d offline and back", FUZZ_REPLUGGED_CPU);
	if (!sysfs_write("0", "/sys/devices/system/cpu/cpu%d/online", FUZZ_REPLUGGED_CPU))
		fuzz_count(hotplugs);
	work();
	sysfs_write("1", "/sys/devices/system/cpu/cpu%d/online", FUZZ_REPLUGGED_CPU);
}

void fuzz_load(void)
{
	pmuext_load("pinned_guest_pebs=1");
	fuzz_count(loads);
}

/* The other worker goes on opening events, so this is mostly refused. */
static void reload_module(void)
{
	fuzz_log("rmmod and insmod");
	if (fuzz_one_in(2)) {
		fuzz_end_children();
		fuzz_close_events();
	}
	if (pmuext_try_unload())
		return;

	fuzz_count(unloads);
	fuzz_load();
}

const struct fuzz_call fuzz_system_calls[] = {
	{ read_file, 200 },
	{ write_file, 100 },
	{ start_child, 60 },
	{ signal_child, 150 },
	{ work, 700 },
	{ migrate, 150 },
	{ disturb_hardware, 100 },
	{ replug_cpu, 8, true },
	{ reload_module, 5, true },
	{}
};
