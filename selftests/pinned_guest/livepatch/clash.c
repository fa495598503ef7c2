// SPDX-License-Identifier: GPL-2.0
/* A livepatch of any one function, for a test in which that function is never called. */
#include <linux/livepatch.h>
#include <linux/module.h>

static char *function;
module_param(function, charp, 0);

static void replacement(void)
{
	WARN_ON_ONCE(1);
}

static struct klp_func functions[] = { { .new_func = replacement }, {} };
static struct klp_object objects[] = { { .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init clash_init(void)
{
	functions[0].old_name = function;
	return klp_enable_patch(&patch);
}
module_init(clash_init);

static void __exit clash_exit(void)
{
}
module_exit(clash_exit);

MODULE_DESCRIPTION("A livepatch for pmuext to clash with");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
