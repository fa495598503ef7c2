// SPDX-License-Identifier: GPL-2.0
/* Keeping names and addresses out of the report. */
#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "scrub.h"

#define HEX	"[0-9a-f]"

/* Each is tried at the start of each word, in this order.  No mark means to keep it. */
static struct pattern {
	const char *expression;
	const char *mark;
	regex_t compiled;
} patterns[] = {
	{ "^/(sys|proc|dev)/", NULL },
	{ "^/[^ :'\"]+", "<path>" },
	{ "^" HEX "{8}(-" HEX "{4}){3}-" HEX "{12}", "<uuid>" },
	{ "^" HEX "{2}([:-]" HEX "{2}){5,}", "<address>" },
	{ "^(" HEX "{1,4}:){7}" HEX "+|^(" HEX "{1,4}:)+:[0-9a-f:]*", "<address>" },
	{ "^[0-9]{1,3}(\\.[0-9]{1,3}){3}", "<address>" },
	{ "^(0x)?" HEX "{12,}", "<number>" },
};

static char host[HOST_NAME_MAX + 1];

static void prepare_once(void)
{
	static bool prepared;

	if (prepared)
		return;
	prepared = true;
	gethostname(host, sizeof(host) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (regcomp(&patterns[i].compiled, patterns[i].expression, REG_EXTENDED | REG_ICASE))
			errx(EXIT_TROUBLE, "cannot compile %s", patterns[i].expression);
}

static bool in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The length of the host's name at @text, with or without its domain, or 0. */
static size_t host_name_at(const char *text)
{
	const size_t lengths[] = { strlen(host), strcspn(host, ".") };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		if (!strncasecmp(text, host, lengths[i]) && !in_word(text[lengths[i]]))
			return lengths[i];
	return 0;
}

static size_t secret_at(const char *text, const char **mark)
{
	regmatch_t match;

	for (size_t i = 0; (*text == '/' || isxdigit((unsigned char)*text)) &&
			   i < ARRAY_SIZE(patterns); i++) {
		*mark = patterns[i].mark;
		if (!regexec(&patterns[i].compiled, text, 1, &match, 0))
			return *mark ? match.rm_eo : 0;
	}
	*mark = "<host>";
	return host_name_at(text);
}

void scrub(FILE *out, const char *text)
{
	char before = ' ';

	prepare_once();
	while (*text) {
		const char *mark;
		size_t length = in_word(before) ? 0 : secret_at(text, &mark);

		if (length)
			fputs(mark, out);
		else
			fputc(isprint((unsigned char)*text) ? *text : '?', out);
		text += length ?: 1;
		before = text[-1];
	}
}
