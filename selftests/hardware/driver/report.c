// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "options.h"
#include "report.h"
#include "scrub.h"

#define LINE_SIZE	512

static FILE *report;
static unsigned int passed, failed, skipped, excluded;

/* The present test's details, for the terminal if it fails. */
static FILE *details;
static char *details_text;
static size_t details_size;

static void put_line(FILE *out, const char *prefix, const char *text)
{
	fputs(prefix, out);
	scrub(out, text);
	fputc('\n', out);
	fflush(out);
}

static unsigned int total(void)
{
	return passed + failed + skipped + excluded;
}

void report_open(void)
{
	int fd = open(options.output, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);

	report = fd < 0 ? NULL : fdopen(fd, "w");
	if (!report || fputs("KTAP version 1\n# pmuext hardware check\n", report) < 0 ||
	    fflush(report))
		err(EXIT_TROUBLE, "cannot write %s", options.output);
	setlinebuf(stdout);
}

void report_fact(const char *name, const char *fmt, ...)
{
	char line[LINE_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	fprintf(report, "# %s", name);
	put_line(report, ": ", line);
}

static void forget_details(void)
{
	if (!details)
		return;
	fclose(details);
	free(details_text);
	details = NULL;
}

void report_begin(const char *test)
{
	forget_details();
	details = open_memstream(&details_text, &details_size);
	fprintf(report, "# running %s\n", test);
	fflush(report);
	fdatasync(fileno(report));
}

void report_detail(const char *fmt, ...)
{
	char line[LINE_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	put_line(report, "#   ", line);
	if (details)
		put_line(details, "        ", line);
}

void report_result(const char *test, bool ok)
{
	++*(ok ? &passed : &failed);
	fprintf(report, "%s %u %s\n", ok ? "ok" : "not ok", total(), test);
	fflush(report);
	printf("%s  %s\n", ok ? "pass" : "FAIL", test);
	if (!ok && details && !fflush(details))
		fputs(details_text, stdout);
	forget_details();
}

static void put_skip(const char *test, const char *reason)
{
	fprintf(report, "ok %u %s", total(), test);
	put_line(report, " # SKIP ", reason);
}

void report_skip(const char *test, const char *fmt, ...)
{
	char reason[LINE_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof(reason), fmt, args);
	va_end(args);
	skipped++;
	put_skip(test, reason);
	printf("skip  %s", test);
	put_line(stdout, ": ", reason);
}

void report_exclusion(const char *test, const char *reason)
{
	excluded++;
	put_skip(test, reason);
}

static void put_totals(FILE *out, const char *prefix)
{
	fprintf(out, "%s%u passed, %u failed, %u skipped; %u more are not for real machines\n",
		prefix, passed, failed, skipped, excluded);
}

int report_close(void)
{
	fprintf(report, "1..%u\n", total());
	put_totals(report, "# ");
	put_totals(stdout, "\n");
	if (ferror(report) | fclose(report)) {
		warnx("cannot write all of %s", options.output);
		return EXIT_TROUBLE;
	}
	printf("The report is in %s\n", options.output);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
