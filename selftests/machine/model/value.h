/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers that a test may read (truths) or set (knobs) by name. */
#ifndef MODEL_VALUE_H
#define MODEL_VALUE_H

#include "cpu.h"

/*
 * A value lives in @global, or else in each struct cpu at @offset, unless @get
 * works it out or @set acts on it.  Those two are given @offset, to use freely.
 * @once has them called for the machine, rather than for each CPU.
 */
struct value {
	const char *name;
	u64 *global;
	size_t offset;
	u64 (*get)(struct cpu *cpu, size_t offset);
	int (*set)(struct cpu *cpu, size_t offset, u64 value);
	bool writable;
	bool once;
};

#define VALUE_TABLE static const struct value values[] __table(model_values)

#define CPU_TRUTH(n, member)	{ n, .offset = offsetof(struct cpu, member) }
#define CPU_KNOB(n, member)	\
	{ n, .offset = offsetof(struct cpu, member), .writable = true }
#define GLOBAL_KNOB(n, var)	{ n, .global = &(var), .writable = true }
#define GLOBAL_ACTION(n, fn)	{ n, .set = fn, .once = true }

/* @cpu may be MACHINE_ALL_CPUS.  These return 0 or a negative errno. */
int value_get(const char *name, int cpu, u64 *result);
int value_set(const char *name, int cpu, u64 value);

/* Sets a profile's knobs: "NAME=VALUE,NAME@CPU=VALUE", or "-" for none. */
void values_apply_settings(const char *settings);

#endif /* MODEL_VALUE_H */
