/* SPDX-License-Identifier: GPL-2.0 */
/* From what a user calls a device to the PCI function that does its DMA. */
#ifndef TOOLS_PCI_LOOKUP_H
#define TOOLS_PCI_LOOKUP_H

#define PCI_SYSFS "/sys/bus/pci/devices"

/*
 * @name is a PCI address, a network interface, a block device, or a path in /dev
 * or /sys.  Returns the address as sysfs spells it, or exits, saying why, unless
 * there is exactly one.
 */
const char *pci_lookup(const char *name);

#endif
