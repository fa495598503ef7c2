/* SPDX-License-Identifier: GPL-2.0 */
/* The result of pmuext smi, on standard output. */
#ifndef TOOLS_SMI_REPORT_H
#define TOOLS_SMI_REPORT_H

#include "smi_watch.h"

void smi_print_text(const struct smi_cpu *cpus);
void smi_write_json(const struct smi_cpu *cpus);

#endif
