// SPDX-License-Identifier: GPL-2.0
/* pmuext guests: whose PEBS works, and for the rest, why not and what to do. */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

#include "command.h"
#include "guest_report.h"

#define DEFAULT_SECONDS	1
/* Anything shorter would not hold a turn each of guest and host. */
#define MIN_SECONDS	0.02
#define MAX_SECONDS	86400
#define SECONDS_RANGE	"0.02 to 86400"

struct request {
	bool json, repeat;
	uint64_t interval_ns;
};

static uint64_t parse_interval(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	while (isspace((unsigned char)*end))
		end++;
	/* Put this way round, it also refuses NaN. */
	if (*end || !(seconds >= MIN_SECONDS && seconds <= MAX_SECONDS))
		usage_error("--interval takes seconds from " SECONDS_RANGE ", such as 2 or 0.5, not",
			    text);
	return seconds * NS_PER_S;
}

static struct request parse_request(int argc, char **argv)
{
	struct request request = { .interval_ns = DEFAULT_SECONDS * NS_PER_S };
	int option;

	while ((option = next_option(argc, argv)) != -1) {
		if (option == 'j') {
			request.json = true;
		} else {
			request.interval_ns = parse_interval(optarg);
			request.repeat = true;
		}
	}
	if (optind < argc)
		usage_error("unexpected argument", argv[optind]);
	return request;
}

/* Returns false if one of @endings has come.  Being stopped ends a wait early too. */
static bool wait_until(uint64_t deadline_ns, const sigset_t *endings)
{
	do {
		uint64_t now_ns = monotonic_ns();
		lldiv_t left = lldiv(now_ns < deadline_ns ? deadline_ns - now_ns : 0, NS_PER_S);

		if (sigtimedwait(endings, NULL, &(struct timespec){ left.quot, left.rem }) > 0)
			return false;
	} while (monotonic_ns() < deadline_ns);
	return true;
}

static int run_guests(int argc, char **argv)
{
	struct request request = parse_request(argc, argv);
	struct guest_watch watch;
	sigset_t endings;
	bool again;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);

	guest_watch_init(&watch);
	do {
		guest_watch_begin(&watch);
		again = wait_until(watch.start_ns + request.interval_ns, &endings) &&
			request.repeat;
		guest_watch_end(&watch);

		if (request.json)
			guests_write_json(&watch);
		else
			guests_print_text(&watch);
		if (again && !request.json)
			putchar('\n');
		flush_output();
	} while (again);
	return EXIT_SUCCESS;
}

static const struct option guests_options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "interval", required_argument, NULL, 'i' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

const struct command guests_command = {
	.name = "guests",
	.summary = "show whether each VM's PEBS works, and if not, why",
	.arguments = "[--json] [--interval SECONDS]",
	.help = "List each KVM VM with the share of time in which its PEBS worked, the share\n"
		"lost to each cause, and the remedy.  It measures for a second, and needs root.\n"
		"A VM has shares only while something in it samples precisely.\n"
		"\n"
		"Options:\n"
		"      --interval SECONDS\n"
		"                 report on every SECONDS (" SECONDS_RANGE "), until Ctrl-C\n"
		"      --json     print one line of JSON for each report\n",
	.options = guests_options,
	.run = run_guests,
};
