// SPDX-License-Identifier: GPL-2.0
/* The same KVM guests on the stock kernel, and then with pmuext loaded. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "machine.h"
#include "module.h"
#include "pebs_trial.h"

#define NR_ROWS	(sizeof(rows) / sizeof(*rows))

static const struct {
	unsigned int counter;
	enum host_load host;
	const char *host_text;
	unsigned int expected;	/* records with pmuext */
} rows[] = {
	{ 0, HOST_IDLE, "none", TRIAL_RECORDS },
	{ 2, HOST_IDLE, "none", TRIAL_RECORDS },
	{ 0, HOST_ONE_EVENT, "1", TRIAL_RECORDS },
	{ 1, HOST_THREE_EVENTS, "3", TRIAL_RECORDS },
	{ 0, HOST_FOUR_LOADS, "4, which need that counter", 0 },
};

static void run_rows(struct pebs_outcome outcomes[])
{
	for (size_t i = 0; i < NR_ROWS; i++) {
		struct pebs_trial trial = pebs_trial_on(rows[i].counter,
							rows[i].host);

		outcomes[i] = pebs_trial_run(&trial);
	}
}

static void print_heading(void)
{
	struct utsname system;

	uname(&system);
	printf("PEBS records that a KVM guest gets, out of %d (Linux %s%s)\n\n",
	       TRIAL_RECORDS, system.release,
	       machine_present() ? ", emulated" : "");
	printf("%-15s  %-26s  %5s  %6s  %s\n", "guest's counter",
	       "pinned host events", "stock", "pmuext", "host's counts");
}

static bool check_records(size_t row, const struct guest_records *records)
{
	unsigned int good = records->good[rows[row].counter];

	if (good == rows[row].expected && !records->bad)
		return true;
	printf("WRONG: pmuext gave %u good records and %u bad, not %u and 0\n",
	       good, records->bad, rows[row].expected);
	return false;
}

int main(void)
{
	struct pebs_outcome stock[NR_ROWS], pmuext[NR_ROWS];
	bool sound = true;

	pebs_trial_setup();
	run_rows(stock);
	pmuext_load_feature("pebs_guest");
	run_rows(pmuext);

	print_heading();
	for (size_t i = 0; i < NR_ROWS; i++) {
		bool host_counted = stock[i].host_counted && pmuext[i].host_counted;
		unsigned int counter = rows[i].counter;

		printf("%-15u  %-26s  %5u  %6u  %s\n", counter, rows[i].host_text,
		       stock[i].records.good[counter],
		       pmuext[i].records.good[counter],
		       rows[i].host == HOST_IDLE ? "-" :
		       host_counted ? "right" : "WRONG");
		sound &= check_records(i, &pmuext[i].records) && host_counted;
	}
	puts("\nA pinned host event always wins a counter that it cannot do without.");
	return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
