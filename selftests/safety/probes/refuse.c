// SPDX-License-Identifier: GPL-2.0
/*
 * Fails one of pmuext's registrations with the kernel.  The parameter "nth" works like
 * /proc/PID/fail-nth: it counts down, and the call that takes it to 0 gets -ENOMEM.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static unsigned int nth;
module_param(nth, uint, 0644);

/* All that can fail, and return an errno or an error pointer. */
static struct kprobe probes[] = {
	{ .symbol_name = "__cpuhp_setup_state" },
	{ .symbol_name = "__cpuhp_setup_state_cpuslocked" },
	{ .symbol_name = "anon_inode_getfile" },
	{ .symbol_name = "ftrace_set_filter_ip" },
	{ .symbol_name = "perf_event_create_kernel_counter" },
	{ .symbol_name = "perf_pmu_register" },
	{ .symbol_name = "register_ftrace_function" },
	{ .symbol_name = "register_kprobe" },
	{ .symbol_name = "register_module_notifier" },
	{ .symbol_name = "register_pm_notifier" },
	{ .symbol_name = "register_tracepoint_module_notifier" },
	{ .symbol_name = "sysfs_create_file_ns" },
	{ .symbol_name = "sysfs_create_groups" },
	{ .symbol_name = "tracepoint_probe_register" },
};

static struct kprobe *probe_list[ARRAY_SIZE(probes)];

static long refuse(void)
{
	return -ENOMEM;
}

static bool is_pmuext(unsigned long address)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, address);
	return strstr(name, "[pmuext]");
}

static int on_entry(struct kprobe *probe, struct pt_regs *regs)
{
	if (!nth || !is_pmuext(*(unsigned long *)regs->sp) || --nth)
		return 0;

	pr_info("refuse: %s\n", probe->symbol_name);
	instruction_pointer_set(regs, (unsigned long)refuse);
	return 1;
}

/* A probe without one may become a jump, which cannot redirect. */
static void after_entry(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static int __init refuse_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i].pre_handler = on_entry;
		probes[i].post_handler = after_entry;
		probe_list[i] = &probes[i];
	}
	return register_kprobes(probe_list, ARRAY_SIZE(probes));
}
module_init(refuse_init);

MODULE_DESCRIPTION("Fails pmuext's registrations, for its selftests");
MODULE_LICENSE("GPL");
