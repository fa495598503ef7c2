// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ktap.h"

#define KSFT_PASS	0
#define KSFT_FAIL	1
#define KSFT_SKIP	4

static unsigned int planned, reported, failed;

static void print_version_once(void)
{
	static bool printed;

	if (!printed)
		puts("KTAP version 1");
	printed = true;
}

/* Flushes, so that a crash or a fork neither loses nor repeats a line. */
static __printf(1, 0) void end_line(const char *fmt, va_list args,
				    const char *suffix)
{
	vprintf(fmt, args);
	puts(suffix);
	fflush(stdout);
}

void ktap_plan(unsigned int count)
{
	print_version_once();
	planned = count;
	printf("1..%u\n", count);
	fflush(stdout);
}

bool ktap_result(bool ok, const char *fmt, ...)
{
	va_list args;

	print_version_once();
	failed += !ok;
	printf("%s %u ", ok ? "ok" : "not ok", ++reported);
	va_start(args, fmt);
	end_line(fmt, args, "");
	va_end(args);
	return ok;
}

void ktap_skip(const char *fmt, ...)
{
	va_list args;

	print_version_once();
	printf("ok %u ", ++reported);
	va_start(args, fmt);
	end_line(fmt, args, " # SKIP");
	va_end(args);
}

void ktap_diag(const char *fmt, ...)
{
	va_list args;

	print_version_once();
	fputs("# ", stdout);
	va_start(args, fmt);
	end_line(fmt, args, "");
	va_end(args);
}

void ktap_skip_all(const char *fmt, ...)
{
	va_list args;

	print_version_once();
	fputs("1..0 # SKIP ", stdout);
	va_start(args, fmt);
	end_line(fmt, args, "");
	va_end(args);
	exit(KSFT_SKIP);
}

void ktap_bail(const char *fmt, ...)
{
	va_list args;

	fputs("Bail out! ", stdout);
	va_start(args, fmt);
	end_line(fmt, args, "");
	va_end(args);
	exit(KSFT_FAIL);
}

void ktap_finish(void)
{
	if (!reported)
		ktap_bail("no test ran");
	if (!planned)
		ktap_plan(reported);
	if (planned != reported)
		ktap_bail("planned %u tests, ran %u", planned, reported);
	exit(failed ? KSFT_FAIL : KSFT_PASS);
}
