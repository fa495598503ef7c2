/* SPDX-License-Identifier: GPL-2.0 */
/* A callback on entry to a kernel function, through ftrace. */
#ifndef PMUEXT_HOOK_H
#define PMUEXT_HOOK_H

#include <linux/ftrace.h>

#include "compat/compat.h"

struct pmuext_feature;

/**
 * struct pmuext_hook - one hooked function
 * @function: its name
 * @others: optional: more functions with the same callback, ending with NULL
 * @signature: the parameters of each, as for pmuext_check_function()
 * @ops: set @ops.func. It runs in the context of @function, with no recursion
 *	guard, and finds the arguments with pmuext_hook_args(). With
 *	FTRACE_OPS_FL_IPMODIFY in @ops.flags, it may set the ip there to a
 *	function that is to run instead. Such a hook must not be a feature's
 *	first, so that a clash can be told from ftrace being off.
 */
struct pmuext_hook {
	const char *function;
	const char *const *others;
	const char *signature;
	struct ftrace_ops ops;
};

/*
 * All of these sleep, and the caller serialises those on one array. Each does its
 * work on all @count hooks or on none.
 *
 * prepare() checks and finds the functions and changes no code; release() undoes
 * it. install() prepares and then arms. prepare() and install() use the checks of
 * layout.h, and set the status when they fail; arm() sets the optional *@refused.
 * When disarm() or remove() returns, the callbacks are running on no CPU, unless
 * ftrace has shut down. They then go on being called, and the module stays.
 */
int pmuext_hooks_prepare(struct pmuext_feature *feature, struct pmuext_hook *hooks, size_t count);
void pmuext_hooks_release(struct pmuext_hook *hooks, size_t count);
int pmuext_hooks_arm(struct pmuext_hook *hooks, size_t count, const struct pmuext_hook **refused);
void pmuext_hooks_disarm(struct pmuext_hook *hooks, size_t count);
int pmuext_hooks_install(struct pmuext_feature *feature, struct pmuext_hook *hooks, size_t count);
void pmuext_hooks_remove(struct pmuext_hook *hooks, size_t count);

#endif /* PMUEXT_HOOK_H */
