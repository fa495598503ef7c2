/* SPDX-License-Identifier: GPL-2.0 */
/* Subcommands.  Each is one file, declared here and listed in main.c. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <getopt.h>
#include <sys/types.h>

#include "json.h"
#include "util.h"

#define EXIT_USAGE 2

/* Every table of options has these two. */
#define HELP_OPTION	{ "help", no_argument, NULL, 'h' }
#define VERSION_OPTION	{ "version", no_argument, NULL, 'V' }

struct command {
	const char *name;
	const char *summary;
	const char *arguments;
	/* A paragraph, and a line for each option that is not common. */
	const char *help;
	const struct option *options;
	/* Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command status_command;
extern const struct command run_command;
extern const struct command guests_command;
extern const struct command pinned_command;
extern const struct command smi_command;
extern const struct command iommu_command;
extern const struct command flight_command;

/* Runs the one of @verbs, each named "COMMAND VERB", that @argv[0] is; or says @problem. */
int run_verb(const struct command *verbs, size_t count, const char *problem, int argc, char **argv);

/*
 * The running command's next option, or -1 with optind at its first operand.
 * The common options and unknown ones are dealt with here, and exit.
 */
int next_option(int argc, char **argv);

/* Says "@problem '@argument'", points to --help and exits. */
__noreturn void usage_error(const char *problem, const char *argument);

/* Always decimal, whatever zeros lead it.  Anything else is a usage error. */
pid_t parse_pid(const char *text);

/* Opens the object that --json prints, with the version in it. */
struct json begin_json_report(void);

/* Exits with an error if any output was lost. */
void flush_output(void);

/* Exits with @status, or with an error if any output was lost. */
__noreturn void finish(int status);

#endif
