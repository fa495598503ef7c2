/* SPDX-License-Identifier: GPL-2.0 */
/* What pmuext pinned prints. */
#ifndef TOOLS_PINNED_REPORT_H
#define TOOLS_PINNED_REPORT_H

#include "pinned_check.h"

void pinned_print_list(const struct pinned_module *module, const struct pinned_process *list);
void pinned_write_list(const struct pinned_module *module, const struct pinned_process *list);

void pinned_print_check(const struct pinned_check *check);
void pinned_write_check(const struct pinned_check *check);

#endif
