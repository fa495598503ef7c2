// SPDX-License-Identifier: GPL-2.0
/* The command's JSON and terminal output stay text, whatever bytes go in. */
#include "../../tools/json.c"
#include "../../tools/text.c"

#include "ktap.h"

#define SEED		1
#define ROUNDS		500
#define MAX_LENGTH	24

static char output[1024];

static FILE *open_output(void)
{
	FILE *out = fmemopen(output, sizeof(output), "w");

	if (!out)
		ktap_bail("fmemopen: %m");
	output[0] = '\0';
	return out;
}

static const char *as_json(const char *text)
{
	struct json json = { .out = open_output() };

	json_string(&json, NULL, text);
	fclose(json.out);
	return output;
}

static void expect(const char *what, const char *expected, const char *actual)
{
	if (!ktap_result(!strcmp(expected, actual), "%s", what))
		ktap_diag("expected %s, got %s", expected, actual);
}

static void test_strings(void)
{
	expect("quotes and controls", "\"\\\"\\\\\\u000a\\u007f\"",
	       as_json("\"\\\n\x7f"));
	expect("two, three and four bytes", "\"\\u00e9\\u20ac\\ud83d\\ude00\"",
	       as_json("\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"));
	expect("a name cut in mid-character", "\"a\\ufffd\\ufffd\"",
	       as_json("a\xe2\x82"));
	expect("a broken character spares the next", "\"\\ufffdz\"",
	       as_json("\xc3z"));
	expect("an overlong form", "\"\\ufffd\\ufffd\"", as_json("\xc0\xa2"));
	expect("a lone surrogate", "\"\\ufffd\\ufffd\\ufffd\"",
	       as_json("\xed\xa0\x80"));
	expect("beyond Unicode", "\"\\ufffd\"", as_json("\xf4\x90\x80\x80"));
}

static void test_structure(void)
{
	struct json json = { .out = open_output() };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "a");
	json_end_array(&json);
	json_begin_array(&json, "b");
	json_uint(&json, NULL, UINT64_MAX);
	json_bool(&json, NULL, false);
	json_string(&json, NULL, NULL);
	json_end_array(&json);
	json_end_object(&json);
	json_begin_object(&json, NULL);
	json_end_object(&json);
	fclose(json.out);
	expect("commas, and one document a line",
	       "{\"a\":[],\"b\":[18446744073709551615,false,null]}\n{}\n", output);
}

static bool is_visible_ascii(const char *text)
{
	for (; *text; text++)
		if (*text < ' ' || *text > '~')
			return false;
	return true;
}

static bool json_is_one_string(const char *text)
{
	const char *c = as_json(text) + 1;

	while (*c && *c != '"')
		c += *c == '\\' ? 2 : 1;
	return is_visible_ascii(output) && !strcmp(c, "\"");
}

static bool text_is_visible_and_reversible(const char *text)
{
	FILE *out = open_output();
	size_t columns = text_print(out, text);
	const char *c = output;

	fclose(out);
	for (; *c; text++) {
		char byte = *c++;

		if (byte == '\\' && *c++ == 'x') {
			byte = strtoul((char []){ c[0], c[1], 0 }, NULL, 16);
			c += 2;
		}
		if (byte != *text)
			return false;
	}
	return !*text && is_visible_ascii(output) && columns == strlen(output);
}

static void test_property(const char *what, bool (*holds)(const char *text))
{
	char text[MAX_LENGTH];
	bool ok = true;

	srandom(SEED);
	for (int round = 0; ok && round < ROUNDS; round++) {
		size_t length = random() % sizeof(text);

		for (size_t i = 0; i < length; i++)
			text[i] = 1 + random() % 255;
		text[length] = '\0';
		ok = holds(text);
	}
	if (!ktap_result(ok, "%s", what))
		ktap_diag("got %s", output);
}

int main(void)
{
	test_strings();
	test_structure();
	test_property("random bytes make one JSON string", json_is_one_string);
	test_property("random bytes make visible text, and none is lost",
		      text_is_visible_and_reversible);
	ktap_finish();
}
