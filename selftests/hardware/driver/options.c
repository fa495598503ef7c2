// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "options.h"
#include "sysfs.h"

#define MAX_SECONDS	86400
#define TRY_HELP	"Try 'pmuext-test-hardware --help'."

struct options options = {
	.output = "pmuext-report.txt",
	.cpu = NO_CPU,
	.smi_wait_s = 3,
	.timeout_s = 120,
	.hotplug_cpu = NO_CPU,
};

static const char help[] =
	"Usage: pmuext-test-hardware [OPTION]... [TEST]...\n"
	"Check pmuext and its assumptions on this machine, and write a report for a bug.\n"
	"It needs root, loads pmuext if need be, and leaves the machine as it was found.\n"
	"A TEST is a name from --list, or a pattern such as 'pt-*'.\n"
	"\n"
	"Options:\n"
	"  -o, --output FILE       write the report here (default: pmuext-report.txt)\n"
	"      --cpu CPU           work on this CPU (default: the one it starts on)\n"
	"      --smi-wait SECONDS  watch so long for SMIs, in each check of them (default: 3)\n"
	"      --timeout SECONDS   end a test after so long, plus that wait (default: 120)\n"
	"      --module FILE       load this pmuext.ko, and not the installed one\n"
	"      --command FILE      test this pmuext command, and not the one in PATH\n"
	"      --list              list the tests, and why some never run on hardware\n"
	"  -h, --help              show this help\n"
	"\n"
	"These may disturb a machine in use:\n"
	"      --hotplug CPU       take this CPU offline, and bring it back\n"
	"      --pinned-guest      let a guest use PEBS on Skylake, which may hang the host\n"
	"      --raise-smis        raise SMIs through the firmware's command port\n"
	"      --write-msrs        write a Processor Trace register, which taints the kernel\n"
	"\n"
	"Exit status: 0 if no test failed, 1 if one did, and 2 if it could not run.\n";

static const struct option known[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "cpu", required_argument, NULL, 'c' },
	{ "smi-wait", required_argument, NULL, 's' },
	{ "timeout", required_argument, NULL, 't' },
	{ "module", required_argument, NULL, 'm' },
	{ "command", required_argument, NULL, 'C' },
	{ "list", no_argument, NULL, 'l' },
	{ "help", no_argument, NULL, 'h' },
	{ "hotplug", required_argument, NULL, 'H' },
	{ "pinned-guest", no_argument, NULL, 'P' },
	{ "raise-smis", no_argument, NULL, 'R' },
	{ "write-msrs", no_argument, NULL, 'W' },
	{}
};

static int number(const char *option, int least, int most)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (end == optarg || *end || value < least || value > most)
		errx(EXIT_TROUBLE, "--%s takes a number from %d to %d", option, least, most);
	return value;
}

/* Absolute, because each selftest runs in its own directory. */
static const char *file(const char *option, int mode)
{
	const char *path = realpath(optarg, NULL);
	struct stat info;

	if (!path || access(path, mode) || stat(path, &info))
		err(EXIT_TROUBLE, "--%s %s", option, optarg);
	if (!S_ISREG(info.st_mode))
		errx(EXIT_TROUBLE, "--%s %s: not a file", option, optarg);
	return path;
}

static void take(int option)
{
	switch (option) {
	case 'o':
		options.output = optarg;
		break;
	case 'c':
		options.cpu = number("cpu", 0, CPU_SETSIZE - 1);
		break;
	case 's':
		options.smi_wait_s = number("smi-wait", 0, MAX_SECONDS);
		break;
	case 't':
		options.timeout_s = number("timeout", 1, MAX_SECONDS);
		break;
	case 'm':
		options.module = file("module", R_OK);
		break;
	case 'C':
		options.command = file("command", X_OK);
		if (strcmp(basename(options.command), "pmuext"))
			errx(EXIT_TROUBLE, "--command %s: it must be called pmuext", optarg);
		break;
	case 'l':
		options.list = true;
		break;
	case 'H':
		options.hotplug_cpu = number("hotplug", 0, CPU_SETSIZE - 1);
		break;
	case 'P':
		options.pinned_guest = true;
		break;
	case 'R':
		options.raise_smis = true;
		break;
	case 'W':
		options.write_msrs = true;
		break;
	case 'h':
		exit(fputs(help, stdout) < 0 || fflush(stdout) ? EXIT_TROUBLE : EXIT_SUCCESS);
	default:
		fputs(TRY_HELP "\n", stderr);
		exit(EXIT_TROUBLE);
	}
}

/* The scheduler has kept us off isolated CPUs, so where we are is a good place. */
static void choose_cpu(void)
{
	cpu_set_t set;

	if (options.cpu != NO_CPU)
		return;
	options.cpu = sched_getcpu();
	if (options.cpu != options.hotplug_cpu || sched_getaffinity(0, sizeof(set), &set))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set) && cpu != options.hotplug_cpu)
			options.cpu = cpu;
}

static void validate_cpus(void)
{
	char online[4];

	if (sysfs_read(online, sizeof(online), "/sys/devices/system/cpu/cpu%d/topology/core_id",
		       options.cpu) == -ENOENT)
		errx(EXIT_TROUBLE, "--cpu %d: no such CPU is online", options.cpu);
	if (options.hotplug_cpu == NO_CPU)
		return;
	sysfs_read(online, sizeof(online), "/sys/devices/system/cpu/cpu%d/online",
		   options.hotplug_cpu);
	if (strcmp(online, "1"))
		errx(EXIT_TROUBLE, "--hotplug %d: that CPU is not online, or cannot go offline",
		     options.hotplug_cpu);
	if (options.hotplug_cpu == options.cpu)
		errx(EXIT_TROUBLE, "--hotplug %d: the checks work on that CPU", options.cpu);
}

void options_parse(int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, "o:h", known, NULL)) != -1)
		take(option);
	options.patterns = argv + optind;
	choose_cpu();
	validate_cpus();
}

bool options_select(const char *test)
{
	for (char **pattern = options.patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, test, 0))
			return true;
	return !*options.patterns;
}
