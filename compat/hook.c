// SPDX-License-Identifier: GPL-2.0
/* A callback on entry to a kernel function, through ftrace. */
#include <linux/kprobes.h>
#include <linux/module.h>

#include "hook.h"
#include "layout.h"
#include "pmuext.h"

/*
 * A kprobe that is never enabled turns the name into an address. Filtering by
 * name would instead look up the symbol of every traceable function.
 */
static int filter_function(struct pmuext_hook *hook, const char *function)
{
	struct kprobe probe = {
		.symbol_name = function,
		.flags = KPROBE_FLAG_DISABLED,
	};
	unsigned long address;
	int err;

	err = register_kprobe(&probe);
	if (err)
		return err;
	address = (unsigned long)probe.addr;
	unregister_kprobe(&probe);

	return ftrace_set_filter_ip(&hook->ops, address, 0, 0);
}

static int add_function(struct pmuext_feature *feature, struct pmuext_hook *hook,
			const char *function)
{
	int err;

	err = pmuext_check_function(feature, function, hook->signature);
	if (err)
		return err;

	err = filter_function(hook, function);
	if (err == -ENOMEM)
		return pmuext_unsupported(feature, "no memory to hook %s", function);
	if (err)
		return pmuext_unsupported(feature,
			"cannot hook %s: it is missing or not traceable (%pe)",
			function, ERR_PTR(err));
	return 0;
}

static void release(struct pmuext_hook *hook)
{
	/* ftrace has refused to let go of it. */
	if (hook->ops.flags & FTRACE_OPS_FL_ENABLED)
		return;

	ftrace_free_filter(&hook->ops);

	/* Some kernels leave the freed filter in place, for the next prepare() to find. */
	hook->ops = (struct ftrace_ops) {
		.func = hook->ops.func,
		.flags = hook->ops.flags & FTRACE_OPS_FL_IPMODIFY,
	};
}

static int prepare(struct pmuext_feature *feature, struct pmuext_hook *hook)
{
	const char *const *other = hook->others;
	int err;

	/* Or kernel.ftrace_enabled=0 would silently switch the hook off. */
	hook->ops.flags |= FTRACE_OPS_FL_PERMANENT;

	err = add_function(feature, hook, hook->function);
	while (!err && other && *other)
		err = add_function(feature, hook, *other++);
	if (err)
		release(hook);
	return err;
}

int pmuext_hooks_prepare(struct pmuext_feature *feature, struct pmuext_hook *hooks, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		int err = prepare(feature, &hooks[i]);

		if (err) {
			pmuext_hooks_release(hooks, i);
			return err;
		}
	}
	return 0;
}

void pmuext_hooks_release(struct pmuext_hook *hooks, size_t count)
{
	while (count--)
		release(&hooks[count]);
}

/*
 * After an error of its own, ftrace changes no more code, and goes on calling the hook.
 * The module must then stay. An unload that has begun can be stopped only by not returning.
 */
static void disarm(struct pmuext_hook *hook)
{
	if (!unregister_ftrace_function(&hook->ops))
		return;

	pr_err("pmuext: ftrace has shut down with %s hooked, so the module cannot unload\n",
	       hook->function);
	while (!try_module_get(THIS_MODULE))
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

void pmuext_hooks_disarm(struct pmuext_hook *hooks, size_t count)
{
	while (count--)
		disarm(&hooks[count]);
}

int pmuext_hooks_arm(struct pmuext_hook *hooks, size_t count, const struct pmuext_hook **refused)
{
	size_t i;

	for (i = 0; i < count; i++) {
		int err = register_ftrace_function(&hooks[i].ops);

		if (err) {
			pmuext_hooks_disarm(hooks, i);
			if (refused)
				*refused = &hooks[i];
			return err;
		}
	}
	return 0;
}

static void explain_arming(struct pmuext_feature *feature,
			   const struct pmuext_hook *hook, int err)
{
	if (err == -EBUSY && hook->ops.flags & FTRACE_OPS_FL_IPMODIFY)
		pmuext_unsupported(feature,
			"cannot hook %s: a livepatch or another tracer redirects it",
			hook->function);
	else if (err == -EBUSY)
		pmuext_unsupported(feature,
			"cannot hook %s while kernel.ftrace_enabled is 0",
			hook->function);
	else
		pmuext_unsupported(feature, "cannot hook %s (%pe)",
				   hook->function, ERR_PTR(err));
}

int pmuext_hooks_install(struct pmuext_feature *feature, struct pmuext_hook *hooks, size_t count)
{
	const struct pmuext_hook *refused;
	int err;

	err = pmuext_hooks_prepare(feature, hooks, count);
	if (err)
		return err;

	err = pmuext_hooks_arm(hooks, count, &refused);
	if (err) {
		explain_arming(feature, refused, err);
		pmuext_hooks_release(hooks, count);
	}
	return err;
}

void pmuext_hooks_remove(struct pmuext_hook *hooks, size_t count)
{
	pmuext_hooks_disarm(hooks, count);
	pmuext_hooks_release(hooks, count);
}
