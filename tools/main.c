// SPDX-License-Identifier: GPL-2.0
/* The pmuext command: finds the subcommand, and handles what all have. */
#include <err.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/auxv.h>

#include "command.h"
#include "text.h"

static const struct command *const commands[] = {
	&status_command,
	&run_command,
	&guests_command,
	&pinned_command,
	&smi_command,
	&iommu_command,
	&flight_command,
};

static const struct option common_options[] = { HELP_OPTION, VERSION_OPTION, {} };

static const char common_help[] =
	"  -h, --help     show this help\n"
	"  -V, --version  show the version\n";

/* NULL until the subcommand is known. */
static const struct command *running;

/* Output that did not arrive, say on a full disk, must not look like success. */
void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

void finish(int status)
{
	flush_output();
	exit(status);
}

pid_t parse_pid(const char *text)
{
	char *end;
	long long pid = strtoll(text, &end, 10);

	if (end[strspn(end, " \t\r\n")] || pid < 1 || pid > INT_MAX)
		usage_error("a PID is one positive whole number, such as 1234, not", text);
	return pid;
}

struct json begin_json_report(void)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_string(&json, "version", PMUEXT_VERSION);
	return json;
}

static void print_overview(FILE *out)
{
	fputs("Usage: pmuext COMMAND [OPTION]...\n\nCommands:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-14s %s\n", commands[i]->name,
			commands[i]->summary);
	fprintf(out, "\nOptions:\n%s\nEach command has its own --help.\n",
		common_help);
}

static __noreturn void show_help(void)
{
	if (running)
		printf("Usage: pmuext %s %s\n\n%s%s", running->name,
		       running->arguments, running->help, common_help);
	else
		print_overview(stdout);
	finish(EXIT_SUCCESS);
}

void usage_error(const char *problem, const char *argument)
{
	fprintf(stderr, "pmuext: %s '", problem);
	text_print(stderr, argument);
	fprintf(stderr, "'\nTry 'pmuext %s%s--help'.\n",
		running ? running->name : "", running ? " " : "");
	exit(EXIT_USAGE);
}

int next_option(int argc, char **argv)
{
	const struct option *options = running ? running->options :
						 common_options;
	/* Operands end the options, so this is the word that getopt is at. */
	const char *word = argv[optind ?: 1];
	int option = getopt_long(argc, argv, "+:hV", options, NULL);

	switch (option) {
	case 'h':
		show_help();
	case 'V':
		puts("pmuext " PMUEXT_VERSION);
		finish(EXIT_SUCCESS);
	case ':':
		usage_error("a value is missing after", word);
	case '?':
		usage_error("invalid option", word);
	}
	return option;
}

static int run_command_line(const struct command *command, int argc, char **argv)
{
	running = command;
	optind = 0;	/* makes getopt start afresh */
	return command->run(argc, argv);
}

int run_verb(const struct command *verbs, size_t count, const char *problem, int argc, char **argv)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(argv[0], strchr(verbs[i].name, ' ') + 1))
			return run_command_line(&verbs[i], argc, argv);
	usage_error(problem, argv[0]);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcasecmp(name, commands[i]->name))
			return commands[i];
	usage_error("unknown command", name);
}

int main(int argc, char **argv)
{
	/* It runs what its caller names, so it must have nothing to lend. */
	if (getauxval(AT_SECURE))
		errx(EXIT_FAILURE, "refusing to run setuid, setgid or with file capabilities");
	setlocale(LC_CTYPE, "");

	next_option(argc, argv);
	argc -= optind;
	argv += optind;
	if (argc < 1) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcasecmp(argv[0], "help")) {
		running = argc > 1 ? find_command(argv[1]) : NULL;
		show_help();
	}

	finish(run_command_line(find_command(argv[0]), argc, argv));
}
