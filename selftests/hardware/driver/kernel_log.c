// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "kernel_log.h"
#include "options.h"
#include "report.h"

#define RECORD_SIZE	8192
#define MAX_DETAILS	5
#define SYMBOL_LETTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static const struct complaint {
	const char *start;
	const char *kind;
} complaints[] = {
	{ "unchecked MSR access", "an unchecked MSR access" },
	{ "WARNING: suspicious RCU", "an RCU warning" },
	{ "WARNING: ", "a warning" },
	{ "BUG: ", "a bug" },
	{ "kernel BUG", "a bug" },
	{ "Oops", "an oops" },
	{ "general protection fault", "an oops" },
	{ "watchdog: BUG", "a lock-up" },
	{ "Uhhuh. NMI received", "an NMI that nobody claimed" },
};

static int kmsg = -1;

/* Returns the kind of the next one, with its text in @record, or NULL at the log's end. */
static const char *next_complaint(char record[RECORD_SIZE])
{
	ssize_t length;

	while ((length = read(kmsg, record, RECORD_SIZE - 1)) > 0 || (length && errno == EPIPE)) {
		const char *text;

		record[length < 0 ? 0 : length] = '\0';
		text = strchr(record, ';');
		if (!text || (atoi(record) & LOG_FACMASK) != LOG_KERN)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(complaints); i++)
			if (!strncmp(text + 1, complaints[i].start, strlen(complaints[i].start)))
				return complaints[i].kind;
	}
	return NULL;
}

static void describe(const char *kind, const char *record)
{
	const char *offset = strstr(record, "+0x"), *symbol = offset;
	const char *access = strstr(record, "MSR to 0x") ?: strstr(record, "MSR from 0x");
	char msr[32] = "";

	if (access)
		snprintf(msr, sizeof(msr), " (%#lx)", strtoul(strstr(access, "0x"), NULL, 16));
	while (offset && symbol > record && strchr(SYMBOL_LETTERS, symbol[-1]))
		symbol--;
	report_detail("the kernel logged %s%s%s%.*s", kind, msr, offset ? " in " : "",
		      (int)(offset - symbol), symbol ?: "");
}

void kernel_log_open(void)
{
	char record[RECORD_SIZE];
	unsigned int count = 0;

	kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (kmsg < 0) {
		report_fact("kernel log", "not watched: %m");
		return;
	}
	while (next_complaint(record))
		count++;
	report_fact("kernel log", "%u earlier complaints", count);
}

bool kernel_log_complains(void)
{
	char record[RECORD_SIZE];
	unsigned int count = 0;
	const char *kind;

	while ((kind = next_complaint(record)))
		if (count++ < MAX_DETAILS)
			describe(kind, record);
	return count;
}
