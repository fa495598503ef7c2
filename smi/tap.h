/* SPDX-License-Identifier: GPL-2.0 */
/* Our probes on the kernel's tracepoints. */
#ifndef PMUEXT_SMI_TAP_H
#define PMUEXT_SMI_TAP_H

#include <linux/types.h>

/* Starting attaches nothing, and needs no undoing. */
int smi_taps_start(void);
void smi_taps_stop(void);

/* Attach what is needed, and detach the rest. The caller serialises. */
int smi_taps_attach(bool measuring, bool tracing);
void smi_taps_detach(bool measuring, bool tracing);

#endif /* PMUEXT_SMI_TAP_H */
