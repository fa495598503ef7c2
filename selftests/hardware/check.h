/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The check of one assumption of docs/assumptions.md.  It runs in a process of its
 * own, on options.cpu, with the module loaded and its feature active, and reports
 * through ktap.h.  Since it may be killed at any point, it changes nothing that
 * outlasts the process, unless driver/state.c puts that back.
 */
#ifndef HARDWARE_CHECK_H
#define HARDWARE_CHECK_H

#include "ktap.h"
#include "options.h"

struct check {
	const char *name;
	const char *feature;
	void (*run)(void);
};

/* Each ends with an empty entry. */
extern const struct check pebs_checks[], smi_checks[], iommu_checks[], kernel_checks[];
extern const struct check pt_control_checks[], pt_output_checks[], pt_packet_checks[];

#endif
