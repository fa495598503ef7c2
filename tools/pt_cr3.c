// SPDX-License-Identifier: GPL-2.0
/* The term takes the process's ID, so that no physical address shows in a command line. */
#include <err.h>
#include <regex.h>
#include <stdbool.h>
#include <string.h>

#include "guest_process.h"
#include "pt_cr3.h"
#include "text.h"

/* An event where perf or a shell would take it for one, and not a part of a path. */
#define BEFORE_EVENT	"(^|[[:space:],{='\"]|(^|[[:space:]])-[[:alpha:]]*e)"
#define AFTER_EVENT	"[ukhIGHpPSDWe]*($|[[:space:],};'\"])"
#define EVENT_PATTERN	BEFORE_EVENT "intel_pt/([^/[:space:]]*)/" AFTER_EVENT
#define TERMS_GROUP	3

/* Returns @word itself if it has no event. */
static char *fill_word(const regex_t *event, char *word, pid_t pid, int flags)
{
	regmatch_t found[TERMS_GROUP + 1], *terms = &found[TERMS_GROUP];
	int length;

	if (regexec(event, word, ARRAY_SIZE(found), found, flags))
		return word;

	length = terms->rm_eo - terms->rm_so;
	if (memmem(word + terms->rm_so, length, "cr3", strlen("cr3")))
		text_fail("--cr3: '%s' has that term already", word);
	return xasprintf("%.*s%scr3_pid=%d%s", terms->rm_eo, word, length ? "," : "", pid,
			 fill_word(event, word + terms->rm_eo, pid, REG_NOTBOL));
}

void pt_cr3_fill(char **argv, pid_t pid)
{
	bool filled = false;
	regex_t event;

	if (guest_status_number(pid, "VmSize") < 0)
		errx(EXIT_FAILURE, "--cr3: no process with memory of its own has the ID %d", pid);
	if (regcomp(&event, EVENT_PATTERN, REG_EXTENDED))
		errx(EXIT_FAILURE, "out of memory");

	for (argv++; *argv; argv++) {
		char *word = fill_word(&event, *argv, pid, 0);

		filled |= word != *argv;
		*argv = word;
	}
	regfree(&event);
	if (!filled)
		errx(EXIT_FAILURE, "--cr3: the command has no event such as intel_pt//u to add it to");
}
