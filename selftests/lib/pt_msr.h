/* SPDX-License-Identifier: GPL-2.0 */
/* Processor Trace's registers, behind the back of every driver. */
#ifndef SELFTESTS_PT_MSR_H
#define SELFTESTS_PT_MSR_H

#include <stdbool.h>
#include <stdint.h>

#include "pt_audit.h"

#define MSR_PT_OUTPUT_BASE	0x560
#define MSR_PT_OUTPUT_MASK	0x561
#define MSR_PT_CTL		0x570
#define MSR_PT_STATUS		0x571
#define MSR_PT_CR3_MATCH	0x572
#define MSR_PT_ADDR_A(range)	(0x580 + 2 * (range))
#define MSR_PT_ADDR_B(range)	(0x581 + 2 * (range))

/* The bits that are not also an event's; see pt_config.h. */
#define PT_CTL_TRACE		(1ULL << 0)
#define PT_CTL_KERNEL		(1ULL << 2)
#define PT_CTL_USER		(1ULL << 3)
#define PT_CTL_TOPA		(1ULL << 8)
#define PT_RANGE_FILTER		1
#define PT_RANGE_STOP		2

#define PT_STATUS_STOPPED	(1ULL << 5)
#define PT_STATUS_BYTE_COUNT(n)	((uint64_t)(n) << 32)

#define PT_NR_REGISTERS		9

struct pt_registers {
	uint64_t values[PT_NR_CPUS][PT_NR_REGISTERS];
};

/* Through the msr module, which this loads.  Returns false for a #GP. */
bool pt_msr_write(int cpu, uint32_t msr, uint64_t value);

/* As the model holds them.  The second explains a difference. */
struct pt_registers pt_registers_now(void);
bool pt_registers_unchanged(const struct pt_registers *before);

#endif
