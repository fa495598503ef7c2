/* SPDX-License-Identifier: GPL-2.0 */
/* The result of one interval of pmuext guests, on standard output. */
#ifndef TOOLS_GUEST_REPORT_H
#define TOOLS_GUEST_REPORT_H

#include "guest_watch.h"

void guests_print_text(const struct guest_watch *watch);
void guests_write_json(const struct guest_watch *watch);

#endif
