// SPDX-License-Identifier: GPL-2.0
/* pmuext flight: the last branches before an oops or a panic. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "feature.h"
#include "flight_decode.h"
#include "text.h"

#define FEATURE		"intel_pt"
#define PT_SYSFS	PMUEXT_SYSFS "/" FEATURE
#define KNOB		"flight_recorder"
#define PREFIX		"flight "
#define JSON_HELP	"      --json     print one line of JSON\n"

/* --json may come before the verb or after it. */
static struct flight_request request;

static void take_options(int argc, char **argv)
{
	optind = 0;
	for (int option; (option = next_option(argc, argv)) != -1; ) {
		if (option == 'k')
			request.kernel = optarg;
		else if (option == 's')
			request.symbols = optarg;
		else
			request.json = true;
	}
}

static void take_only_options(int argc, char **argv)
{
	take_options(argc, argv);
	if (optind < argc)
		usage_error("unexpected argument", argv[optind]);
}

static const char *read_file(const char *name)
{
	const char *text = sysfs_read(PT_SYSFS, name);

	if (!text && errno == ENOENT)
		text_fail("the loaded module has no flight recorder");
	if (!text)
		text_fail("cannot read %s/%s: %m", PT_SYSFS, name);
	return text;
}

static int report_status(void)
{
	bool on = !strcmp(read_file(KNOB), "1");
	const char *cpus = read_file(KNOB "_cpus");
	unsigned long dumps = strtoul(read_file(KNOB "_dumps"), NULL, 10);
	struct json json;

	if (!request.json) {
		printf("The flight recorder is %s.\n", on ? "on" : "off");
		if (on)
			text_line(stdout, "CPUs recording: %s", *cpus ? cpus : "none");
		if (on || dumps)
			printf("Dumps written:  %lu\n", dumps);
		return EXIT_SUCCESS;
	}

	json = begin_json_report();
	json_bool(&json, "on", on);
	json_begin_array(&json, "cpus");
	for (const int *cpu = sysfs_parse_ranges(cpus); cpu && *cpu >= 0; cpu++)
		json_uint(&json, NULL, *cpu);
	json_end_array(&json);
	json_uint(&json, "dumps", dumps);
	json_end_object(&json);
	return EXIT_SUCCESS;
}

static const char *why_refused(int error)
{
	switch (error) {
	case EACCES:
		return "that takes root, with CAP_SYS_ADMIN";
	case EBUSY:
	case EOPNOTSUPP:
	case EPERM:
		return read_file("last_rejection");
	default:
		return strerror(error);
	}
}

static int run_switch(int argc, char **argv)
{
	const char *value = strcasecmp(argv[0], "on") ? "off" : "on";
	int fd;

	take_only_options(argc, argv);
	feature_require(FEATURE);
	read_file(KNOB);

	fd = open(PT_SYSFS "/" KNOB, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		text_fail("cannot turn the flight recorder %s: %s", value, why_refused(errno));
	close(fd);
	return report_status();
}

static int run_status(int argc, char **argv)
{
	take_only_options(argc, argv);
	feature_require(FEATURE);
	return report_status();
}

static int run_decode(int argc, char **argv)
{
	int at;

	take_options(argc, argv);
	at = optind;
	if (at < argc) {
		request.log = strcmp(argv[at], "-") ? argv[at] : NULL;
		take_only_options(argc - at, argv + at);
	}
	if (request.symbols && !request.kernel)
		usage_error("--kernel has to name the code for", "--symbols");
	return flight_decode(&request);
}

static const struct option decode_options[] = {
	{ "kernel", required_argument, NULL, 'k' },
	{ "symbols", required_argument, NULL, 's' },
	{ "json", no_argument, NULL, 'j' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

#define COMMON_OPTIONS	(decode_options + 2)

static const struct command verbs[] = {
	{
		.name = PREFIX "on",
		.arguments = "[--json]",
		.help = "Trace the kernel on every CPU, and log the last branches at an oops or panic.\n"
			"Meanwhile perf cannot use Intel PT.  This needs root.\n"
			"\n"
			"Options:\n" JSON_HELP,
		.options = COMMON_OPTIONS,
		.run = run_switch,
	}, {
		.name = PREFIX "off",
		.arguments = "[--json]",
		.help = "Stop recording, and leave Intel PT to perf.  This needs root.\n"
			"\n"
			"Options:\n" JSON_HELP,
		.options = COMMON_OPTIONS,
		.run = run_switch,
	}, {
		.name = PREFIX "status",
		.arguments = "[--json]",
		.help = "Show whether the recorder is on, on which CPUs, and how many dumps it wrote.\n"
			"\n"
			"Options:\n" JSON_HELP,
		.options = COMMON_OPTIONS,
		.run = run_status,
	}, {
		.name = PREFIX "decode",
		.arguments = "[--json] [--kernel PATH [--symbols FILE]] [LOG]",
		.help = "List the functions that ran before each fault in LOG, or in standard input.\n"
			"It needs libipt and the kernel that faulted, from any boot: the running one,\n"
			"which takes root, or its files.\n"
			"\n"
			"  dmesg | sudo pmuext flight decode\n"
			"  pmuext flight decode --kernel perf.data console.log\n"
			"\n"
			"Options:\n"
			"      --kernel PATH\n"
			"                 a directory from 'perf record --kcore', a kcore or a vmlinux\n"
			"      --symbols FILE\n"
			"                 the System.map or kallsyms for that kcore or vmlinux\n"
			JSON_HELP,
		.options = decode_options,
		.run = run_decode,
	},
};

static int run_flight(int argc, char **argv)
{
	take_options(argc, argv);
	if (optind == argc)
		return run_status(argc, argv);
	return run_verb(verbs, ARRAY_SIZE(verbs), "expected on, off, status or decode, not",
			argc - optind, argv + optind);
}

const struct command flight_command = {
	.name = "flight",
	.summary = "record and decode the last branches before an oops or panic",
	.arguments = "[--json] [on | off | status | decode [OPTION]... [LOG]]",
	.help = "The flight recorder traces the kernel with Intel PT, and at an oops or panic\n"
		"writes the last branches to the kernel log.\n"
		"\n"
		"  on, off        start and stop it\n"
		"  status         show its state; the default\n"
		"  decode         turn a log into a list of functions\n"
		"\n"
		"Each has its own --help.\n"
		"\n"
		"Options:\n" JSON_HELP,
	.options = COMMON_OPTIONS,
	.run = run_flight,
};
