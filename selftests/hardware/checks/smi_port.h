/* SPDX-License-Identifier: GPL-2.0 */
/* Raising an SMI on this CPU, for --raise-smis. */
#ifndef HARDWARE_SMI_PORT_H
#define HARDWARE_SMI_PORT_H

/* Skips the check if the firmware has no such port, or the kernel forbids it. */
void smi_port_open(void);
void smi_port_raise(void);

#endif
