// SPDX-License-Identifier: GPL-2.0
/* pmuext pinned: which VMs may use PEBS on a CPU that needs their RAM to stay mapped. */
#include <string.h>

#include "command.h"
#include "guest_name.h"
#include "guest_process.h"
#include "pinned_report.h"
#include "text.h"

#define PREFIX		"pinned "

#define EXPERIMENTAL	"This is experimental, and for trusted guests only:"
#define DANGER		"a hostile guest can aim PEBS at memory that is not RAM, and may hang the host."
#define JSON_HELP	"      --json     print one line of JSON\n"

/* --json may come before the verb or after it. */
static bool json_wanted;

static void take_options(int argc, char **argv)
{
	optind = 0;
	while (next_option(argc, argv) == 'j')
		json_wanted = true;
}

static void take_last_options(int argc, char **argv)
{
	take_options(argc, argv);
	if (optind < argc)
		usage_error("unexpected argument", argv[optind]);
}

static pid_t take_pid(int argc, char **argv)
{
	int at;
	pid_t pid;

	take_options(argc, argv);
	at = optind;
	if (at == argc)
		usage_error("a PID is missing after", argv[0]);
	pid = parse_pid(argv[at]);
	take_last_options(argc - at, argv + at);
	return pid;
}

/* Returns the process's own ID, or 0 if no permission is needed. */
static pid_t set_permission(const char *verb, int argc, char **argv)
{
	pid_t pid = take_pid(argc, argv);
	struct pinned_module module;
	pid_t leader;

	if (json_wanted)
		usage_error("invalid option", "--json");
	pinned_require(&module);
	if (module.mode == PINNED_NOT_NEEDED)
		return 0;
	pinned_write(verb, pid);
	leader = guest_status_number(pid, "Tgid");
	return leader > 0 ? leader : pid;
}

static int run_allow(int argc, char **argv)
{
	pid_t pid = set_permission("allow", argc, argv);

	if (!pid) {
		puts(PINNED_NEEDLESS);
		return EXIT_SUCCESS;
	}
	text_say(EXPERIMENTAL " " DANGER);
	text_line(stdout, "Allowed process %d: %s", pid, guest_name(pid));
	printf("'pmuext pinned check %d' shows what else its guest needs.\n", pid);
	return EXIT_SUCCESS;
}

static int run_deny(int argc, char **argv)
{
	pid_t pid = set_permission("deny", argc, argv);

	/* Success would promise that the guest has no PEBS. */
	if (!pid)
		text_fail("nothing was denied.  " PINNED_NEEDLESS);
	text_line(stdout, "Denied process %d: %s", pid, guest_name(pid));
	return EXIT_SUCCESS;
}

static int run_check(int argc, char **argv)
{
	struct pinned_check check;

	pinned_check(&check, take_pid(argc, argv));
	if (json_wanted)
		pinned_write_check(&check);
	else
		pinned_print_check(&check);
	return check.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_list(int argc, char **argv)
{
	struct pinned_process *list = NULL;
	struct pinned_module module;

	take_last_options(argc, argv);
	pinned_require(&module);
	if (module.mode == PINNED_AVAILABLE && !pinned_read(&list))
		text_fail("listing the allowed processes takes root");
	if (json_wanted)
		pinned_write_list(&module, list);
	else
		pinned_print_list(&module, list);
	return EXIT_SUCCESS;
}

static const struct option plain_options[] = { HELP_OPTION, VERSION_OPTION, {} };

static const struct option report_options[] = {
	{ "json", no_argument, NULL, 'j' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

static const struct command verbs[] = {
	{
		.name = PREFIX "allow",
		.arguments = "PID",
		.help = "Let a process's VMs use PEBS while all their RAM is locked and mapped.  It may\n"
			"create them later.  The permission survives exec, and ends with the process.\n"
			"This needs root.\n"
			"\n" EXPERIMENTAL "\n" DANGER "\n"
			"\n"
			"Options:\n",
		.options = plain_options,
		.run = run_allow,
	}, {
		.name = PREFIX "deny",
		.arguments = "PID",
		.help = "Withdraw a process's permission, if it has one.  This needs root.\n"
			"\n"
			"Options:\n",
		.options = plain_options,
		.run = run_deny,
	}, {
		.name = PREFIX "check",
		.arguments = "[--json] PID",
		.help = "List each precondition of PEBS for a process's VMs, whether it holds, and if\n"
			"not, the QEMU option or setting that meets it.  It changes nothing, and exits\n"
			"with 0 only if none is known to fail.  Without root, several are unknown.\n"
			"\n"
			"Options:\n" JSON_HELP,
		.options = report_options,
		.run = run_check,
	}, {
		.name = PREFIX "list",
		.arguments = "[--json]",
		.help = "List the allowed processes, and what keeps PEBS from each.  This needs root.\n"
			"\n"
			"Options:\n" JSON_HELP,
		.options = report_options,
		.run = run_list,
	},
};

static int run_pinned(int argc, char **argv)
{
	take_options(argc, argv);
	if (optind == argc)
		return run_list(argc, argv);
	return run_verb(verbs, ARRAY_SIZE(verbs), "expected allow, deny, check or list, not",
			argc - optind, argv + optind);
}

const struct command pinned_command = {
	.name = "pinned",
	.summary = "allow and check guest PEBS on Skylake and Cascade Lake servers",
	.arguments = "[allow PID | deny PID | check [--json] PID | list [--json]]",
	.help = "On Skylake and Cascade Lake servers, a guest has PEBS only if root allows it,\n"
		"and only while all its RAM is locked and mapped.\n"
		"\n"
		"  allow PID      let a process's VMs use PEBS\n"
		"  deny PID       withdraw that permission\n"
		"  check PID      list each precondition, and how to meet it\n"
		"  list           list the allowed processes; the default\n"
		"\n"
		"Each has its own --help.  " EXPERIMENTAL "\n" DANGER "\n"
		"\n"
		"Options:\n" JSON_HELP,
	.options = report_options,
	.run = run_pinned,
};
