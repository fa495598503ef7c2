/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder at an oops or a panic: it freezes the rings, and logs them. */
#ifndef PMUEXT_PT_FLIGHT_FAULT_H
#define PMUEXT_PT_FLIGHT_FAULT_H

#include <linux/types.h>

/*
 * All but the last two sleep, and the caller serialises them. prepare() is for
 * the load, and changes no code. If it fails, each arm() records the reason.
 * The rings exist from before arm() until after disarm().
 */
void pt_faults_prepare(void);
void pt_faults_release(void);
int pt_faults_arm(void);
void pt_faults_disarm(void);

/* The dumps that have been written since arm(). */
unsigned int pt_faults_dumps(void);

/* Whether the kernel keeps its addresses from root. In any context. */
bool pt_faults_are_secret(void);

#endif /* PMUEXT_PT_FLIGHT_FAULT_H */
