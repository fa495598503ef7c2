// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "text.h"

int text_print(FILE *out, const char *text)
{
	const char *end = text + strlen(text);
	int columns = 0;

	while (text < end) {
		size_t left = end - text;
		mbstate_t state = {};
		wchar_t c;
		size_t length = mbrtowc(&c, text, left, &state);

		/* Direction overrides are printable, but have no width. */
		if (length > left || wcwidth(c) <= 0) {
			fprintf(out, "\\x%02x", (unsigned char)*text++);
			columns += strlen("\\xNN");
			continue;
		}
		if (c == L'\\') {
			putc('\\', out);
			columns++;
		}
		fwrite(text, 1, length, out);
		columns += wcwidth(c);
		text += length;
	}
	return columns;
}

void text_line(FILE *out, const char *fmt, ...)
{
	va_list args;
	char *line;

	va_start(args, fmt);
	if (vasprintf(&line, fmt, args) < 0)
		err(EXIT_FAILURE, NULL);
	va_end(args);
	text_print(out, line);
	putc('\n', out);
	free(line);
}

void text_warn(const char *problem, const char *text)
{
	text_say("%s '%s': %m", problem, text);
}
