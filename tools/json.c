// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <float.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"

#define REPLACEMENT_CHARACTER	0xfffd
#define LAST_CHARACTER		0x10ffff

/* JSON is UTF-8 whatever the locale, which rules out mbrtowc(). */
static uint32_t take_character(iconv_t utf8, char **text, size_t *left)
{
	wchar_t c;
	char *out = (char *)&c;
	size_t room = sizeof(c);

	iconv(utf8, text, left, &out, &room);
	if (room) {
		++*text;
		--*left;
		return REPLACEMENT_CHARACTER;
	}
	return c > LAST_CHARACTER ? REPLACEMENT_CHARACTER : c;
}

static void write_character(FILE *out, uint32_t c)
{
	if (c == '"' || c == '\\')
		fprintf(out, "\\%c", c);
	else if (c >= ' ' && c <= '~')
		putc(c, out);
	else if (c <= 0xffff)
		fprintf(out, "\\u%04x", c);
	else	/* a surrogate pair */
		fprintf(out, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10),
			0xdc00 + (c & 0x3ff));
}

static void write_string(FILE *out, const char *string)
{
	iconv_t utf8 = iconv_open("WCHAR_T", "UTF-8");
	char *text = (char *)string;
	size_t left = strlen(text);

	if (utf8 == (iconv_t)-1)
		err(EXIT_FAILURE, "cannot decode UTF-8");
	putc('"', out);
	while (left)
		write_character(out, take_character(utf8, &text, &left));
	putc('"', out);
	iconv_close(utf8);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc(',', json->out);
	json->needs_comma = true;
	if (key) {
		write_string(json->out, key);
		putc(':', json->out);
	}
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
	putc(bracket, json->out);
	json->depth--;
	json->needs_comma = json->depth > 0;
	if (!json->depth)
		putc('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_string(struct json *json, const char *key, const char *value)
{
	if (!value) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	write_string(json->out, value);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_double(struct json *json, const char *key, double value)
{
	begin_value(json, key);
	fprintf(json->out, "%.*g", DBL_DIG, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->out);
}

void json_answer(struct json *json, const char *key, enum answer answer)
{
	if (answer == UNKNOWN)
		json_null(json, key);
	else
		json_bool(json, key, answer == YES);
}
