/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A JSON writer.  Start with "struct json json = { .out = stdout }".  Each
 * document is one line of ASCII, so a stream of them is JSON Lines.
 *
 * @key is NULL for an array's element and for the document itself.  Keys and
 * strings may hold any bytes: those that are not UTF-8 become U+FFFD.
 */
#ifndef TOOLS_JSON_H
#define TOOLS_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "sysfs.h"

struct json {
	FILE *out;
	unsigned int depth;
	bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* A NULL @value is written as null. */
void json_string(struct json *json, const char *key, const char *value);
void json_uint(struct json *json, const char *key, uint64_t value);
/* @value must be finite. */
void json_double(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
/* true, false, or null if unknown. */
void json_answer(struct json *json, const char *key, enum answer answer);
void json_null(struct json *json, const char *key);

#endif
