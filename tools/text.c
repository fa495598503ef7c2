// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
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

void text_warn(const char *problem, const char *text)
{
	int error = errno;

	fprintf(stderr, "pmuext: %s '", problem);
	text_print(stderr, text);
	fprintf(stderr, "': %s\n", strerror(error));
}
