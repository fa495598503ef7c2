/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of one CPU at the edge of a window. */
#ifndef PMUEXT_SMI_READING_H
#define PMUEXT_SMI_READING_H

#include "counters.h"
#include "window.h"

/* These two act on this CPU, with IRQs off and not in an NMI. */
void smi_read(struct smi_reading *reading);
/* The counters of before may be released once this returns. */
void smi_read_from(const struct smi_counters *counters);

/* A probe for the write_msr tracepoint, needed on a CPU that times SMIs. */
void smi_on_msr_write(void *unused, unsigned int msr, u64 value, int failed);

#endif /* PMUEXT_SMI_READING_H */
