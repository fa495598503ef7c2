/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: turning it on and off. */
#ifndef PMUEXT_PT_FLIGHT_H
#define PMUEXT_PT_FLIGHT_H

#include <linux/sysfs.h>

/* Its files, for the feature's directory. */
extern const struct attribute_group pt_flight_group;

/*
 * start() is for the load, once claims are allowed. It turns the recorder on if
 * the parameter says so, and only logs a failure. stop() turns it off.
 */
void pt_flight_start(void);
void pt_flight_stop(void);

#endif /* PMUEXT_PT_FLIGHT_H */
