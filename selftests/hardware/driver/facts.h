/* SPDX-License-Identifier: GPL-2.0 */
/* What the report says of the machine.  It has these facts, and no others. */
#ifndef HARDWARE_FACTS_H
#define HARDWARE_FACTS_H

void facts_of_run(void);
void facts_of_machine(void);
void facts_of_module(void);

#endif
