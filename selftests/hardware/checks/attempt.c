// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "attempt.h"

#define MAX_ATTEMPTS	30
#define MAX_MISSES	4
#define PAUSE_US	10000

static const char *reason;

enum outcome disturbed(const char *why)
{
	reason = why;
	return DISTURBED;
}

enum outcome untestable(const char *why)
{
	reason = why;
	return UNTESTABLE;
}

static enum outcome settle(enum outcome (*experiment)(long), long argument)
{
	int misses = 0;

	for (int i = 0; i < MAX_ATTEMPTS; i++) {
		enum outcome outcome = experiment(argument);

		if (outcome == MISSED && ++misses == MAX_MISSES)
			return BROKEN;
		if (outcome != MISSED && outcome != DISTURBED)
			return outcome;
		/* After a sleep, the scheduler leaves us alone for longest. */
		usleep(PAUSE_US);
	}
	return UNTESTABLE;
}

void attempt(enum outcome (*experiment)(long), long argument, const char *fmt, ...)
{
	enum outcome outcome = settle(experiment, argument);
	char claim[160];
	va_list args;

	va_start(args, fmt);
	vsnprintf(claim, sizeof(claim), fmt, args);
	va_end(args);
	if (outcome == UNTESTABLE)
		ktap_skip("%s - %s", claim, reason);
	else
		ktap_result(outcome == HELD, "%s", claim);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

long context_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}
