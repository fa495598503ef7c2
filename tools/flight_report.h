/* SPDX-License-Identifier: GPL-2.0 */
/* A decoded dump of the flight recorder, as text or JSON. */
#ifndef TOOLS_FLIGHT_REPORT_H
#define TOOLS_FLIGHT_REPORT_H

#include "flight_walk.h"
#include "json.h"

struct flight_report {
	const struct flight_dump *dump;
	/* Why it could not be decoded; or NULL, with one of @flows for each of its traces. */
	const char *error;
	struct flight_map map;
	struct flight_flow *flows;
};

void flight_print_report(const struct flight_report *report);
void flight_write_report(struct json *json, const struct flight_report *report);

#endif
